// Written by `norn connect`, which keeps it up to date unless you edit it.
// It hands opencode's events to `norn hook`, and the answers to the model. Without Norn it does nothing.
import { execFile } from "node:child_process";

// prettier-ignore
const [PROGRAM, ...ARGUMENTS] = ["norn", "hook"];
const WATCHED_TOOLS = ["read", "edit", "write", "apply_patch", "bash"];

const run = (event) =>
  new Promise((resolve) => {
    const child = execFile(
      PROGRAM,
      ARGUMENTS,
      { timeout: 10_000, windowsHide: true },
      (_, answer) => resolve(answer),
    );
    child.stdin?.on("error", () => {}).end(JSON.stringify(event));
  })
    .then(JSON.parse)
    .catch(() => ({}));

export const Norn = async ({ client, directory }) => {
  const latest = new Map(); // Each session's last message from the user.
  const send = (name, session, fields) =>
    run({
      hook_event_name: name,
      session_id: session,
      cwd: directory,
      ...fields,
    });
  const context = async (...event) =>
    (await send(...event)).hookSpecificOutput?.additionalContext;

  async function askBeforeStopping(id) {
    const { agent, model } = latest.get(id);
    if ((await client.session.get({ path: { id } })).data?.parentID) return;
    const { reason } = await send("Stop", id);
    const parts = [{ type: "text", text: reason, synthetic: true }];
    if (reason)
      await client.session.promptAsync({
        path: { id },
        body: { agent, model, parts },
      });
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const isNew = !latest.has(sessionID);
      latest.set(sessionID, message);
      const prompt = parts
        .flatMap((part) =>
          part.type === "text" && !part.synthetic ? part.text : [],
        )
        .join("\n");
      const briefing =
        isNew &&
        (await context("SessionStart", sessionID, { source: "resume" }));
      const text = [
        briefing,
        await context("UserPromptSubmit", sessionID, { prompt }),
      ]
        .filter(Boolean)
        .join("\n\n");
      const id = `${parts.at(-1)?.id ?? "prt_"}n`;
      if (text)
        parts.push({
          id,
          sessionID,
          messageID: message.id,
          type: "text",
          text,
          synthetic: true,
        });
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const model = latest.get(sessionID)?.model?.modelID;
      if (/^norn_(remember|update|handoff)$/.test(tool))
        await send("PreToolUse", sessionID, {
          tool_name: tool,
          tool_input: args,
          model,
        });
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      if (!WATCHED_TOOLS.includes(tool)) return;
      const error = result.metadata?.exit ? result.output : "";
      const fields = {
        tool_name: tool,
        tool_input: args,
        tool_use_id: callID,
        error,
      };
      const text = await context("PostToolUse", sessionID, fields);
      if (text) result.output += `\n\n${text}`;
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.compacted") await send("PreCompact", id);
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
};
