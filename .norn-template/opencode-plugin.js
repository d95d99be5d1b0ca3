// Written by `norn connect`, which keeps it up to date unless you edit it.
// It hands opencode's events to `norn hook`, and the answers to the model.
// Without Norn it does nothing.
import { execFile } from "node:child_process";

// prettier-ignore
const [PROGRAM, ...ARGUMENTS] = ["norn", "hook"];
const WATCHED_TOOL = /^(read|edit|write|patch|apply_patch|bash|shell)$/;
const ANNOUNCED_TOOL = /^(norn_(remember|update|handoff)|bash|shell)$/;

const run = (event) =>
  new Promise((resolve) => {
    const options = { timeout: 10_000, windowsHide: true };
    const child = execFile(PROGRAM, ARGUMENTS, options, (_, out) =>
      resolve(out),
    );
    child.stdin?.on("error", () => {}).end(JSON.stringify(event));
  })
    .then(JSON.parse)
    .catch(() => ({}));

// What both versions of opencode tell Norn. Each answer is text for the model.
function nornIn(cwd, tellUser) {
  const briefed = new Set();
  async function send(hook_event_name, session_id, fields) {
    const reply = await run({ hook_event_name, session_id, cwd, ...fields });
    if (reply.systemMessage) tellUser?.(reply.systemMessage).catch(() => {});
    return reply;
  }
  const context = async (...event) =>
    (await send(...event)).hookSpecificOutput?.additionalContext;
  return {
    send,
    async prompt(id, prompt) {
      const isNew = !briefed.has(id);
      briefed.add(id);
      const briefing =
        isNew && (await context("SessionStart", id, { source: "resume" }));
      const reminder = await context("UserPromptSubmit", id, { prompt });
      return [briefing, reminder].filter(Boolean).join("\n\n");
    },
    async beforeTool(id, tool_name, tool_input, model) {
      if (!ANNOUNCED_TOOL.test(tool_name)) return;
      const call = { tool_name, tool_input, model };
      const { hookSpecificOutput: said } = await send("PreToolUse", id, call);
      if (said?.permissionDecision === "deny")
        throw new Error(said.permissionDecisionReason);
    },
    afterTool: (id, tool_name, tool_input, tool_use_id, error) =>
      WATCHED_TOOL.test(tool_name) &&
      context("PostToolUse", id, { tool_name, tool_input, tool_use_id, error }),
  };
}

// opencode 2. Its server cannot tell a script from a person, so Norn asks no question at the end.
async function setup({ location, mcp, session, tool }) {
  const norn = nornIn(location.directory);
  const models = new Map();
  let started;

  // Otherwise the first turn goes without Norn's tools.
  async function waitForServer() {
    for (let tries = 0; tries < 100; tries++) {
      const server = (await mcp.list()).data.find(
        ({ name }) => name === "norn",
      );
      if (!["pending", "connected"].includes(server?.status.status)) return;
      if ((await tool.list()).some(({ id }) => id.startsWith("norn_"))) return;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }

  await session.hook("prompt", async ({ sessionID, prompt }) => {
    const text = await norn.prompt(sessionID, prompt.text);
    if (text) await session.synthetic({ sessionID, text, resume: false });
    await (started ??= waitForServer().catch(() => {}));
  });
  await session.hook("context", ({ sessionID, model }) => {
    models.set(sessionID, model.id);
  });
  await session.hook("compaction", async ({ sessionID }) => {
    await norn.send("PreCompact", sessionID);
  });
  await tool.hook("execute.before", async ({ sessionID, tool, input }) => {
    await norn.beforeTool(sessionID, tool, input, models.get(sessionID));
  });
  await tool.hook("execute.after", async (call) => {
    const { sessionID, tool, input, id, result } = call;
    if (!Array.isArray(result?.content)) return;
    const error = result.metadata?.exit ? result.output?.output : "";
    const text = await norn.afterTool(sessionID, tool, input, id, error);
    if (text)
      call.result = {
        ...result,
        content: [...result.content, { type: "text", text }],
      };
  });
}

// opencode 1.
async function server({ client, directory }) {
  const norn = nornIn(directory, async (message) =>
    client.tui.showToast({ body: { message, variant: "info" } }),
  );
  const latest = new Map(); // Each session's last message from the user.
  // Only its terminal UI runs plugins in this worker.
  const attended = /tui[\\/]worker\.[jt]s$/.test(process.argv[1]);

  async function askBeforeStopping(id) {
    const { agent, model } = latest.get(id);
    if ((await client.session.get({ path: { id } })).data?.parentID) return;
    const { reason } = await norn.send("Stop", id, { attended });
    const body = {
      agent,
      model,
      parts: [{ type: "text", text: reason, synthetic: true }],
    };
    if (reason) await client.session.promptAsync({ path: { id }, body });
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      latest.set(sessionID, message);
      const typed = parts.filter(
        (part) => part.type === "text" && !part.synthetic,
      );
      const text = await norn.prompt(
        sessionID,
        typed.map((part) => part.text).join("\n"),
      );
      const ids = {
        id: `${parts.at(-1)?.id ?? "prt_"}n`,
        sessionID,
        messageID: message.id,
      };
      if (text) parts.push({ ...ids, type: "text", text, synthetic: true });
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const model = latest.get(sessionID)?.model?.modelID;
      await norn.beforeTool(sessionID, tool, args, model);
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const error = result.metadata?.exit ? result.output : "";
      const text = await norn.afterTool(sessionID, tool, args, callID, error);
      if (text) result.output += `\n\n${text}`;
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.compacted") await norn.send("PreCompact", id);
      if (type === "session.error")
        latest.set(id, { ...latest.get(id), wasCutShort: true });
      if (
        type === "session.idle" &&
        latest.has(id) &&
        !latest.get(id).wasCutShort
      )
        await askBeforeStopping(id).catch(() => {});
    },
  };
}

export default { id: "norn", setup, server };
