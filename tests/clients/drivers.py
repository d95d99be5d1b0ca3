"""How to run each client without a terminal, and what its own tools are called.

Each may use its shell and its files without asking. Whether it may call Norn's tools is up to `norn connect`.
"""

import json
import subprocess
from contextlib import closing

from machine import CLIENTS, SOURCE
from stand_in import Call


class ClaudeCode:
    name, model = "claude-code", "claude-opus-5-6"

    def __init__(self, machine):
        self.machine = machine
        machine.env |= {"ANTHROPIC_BASE_URL": machine.model.url, "ANTHROPIC_API_KEY": "made-up"}
        machine.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}

    def command(self, prompt):
        allowed = ("--allowedTools", "Bash", "Write", "EnterWorktree")
        return ["claude", "-p", prompt, "--model", self.model, "--permission-mode", "manual", *allowed]

    def trust(self):
        answers = {"hasTrustDialogAccepted": True, "enabledMcpjsonServers": ["norn"]}
        self.machine.put_json(".claude.json", {"projects": {str(self.machine.project): answers}})

    def install_plugin(self):
        self.machine.run("claude", "plugin", "marketplace", "add", SOURCE)
        self.machine.run("claude", "plugin", "install", "norn@norn")

    def read(self, path):
        return Call("Read", {"file_path": str(path)})

    def write(self, path, text):
        return Call("Write", {"file_path": str(path), "content": text})

    def shell(self, line):
        return Call("Bash", {"command": line})

    def norn(self, tool, **arguments):
        names = ",".join(f"mcp__{server}__{tool}" for server in ("norn", "plugin_norn_norn"))
        return [Call("ToolSearch", {"query": f"select:{names}"}), Call(f"norn__{tool}", arguments)]

    def subagent(self, task, **options):
        kind = {"subagent_type": "general-purpose", "run_in_background": False}
        return Call("Agent", {"description": "Help", "prompt": task} | kind | options)


class Codex:
    name, model = "codex", "gpt-6.3-astra"

    def __init__(self, machine):
        self.machine = machine
        machine.env["STAND_IN"] = "made-up"
        self.config = machine.home / ".codex" / "config.toml"
        self.config.parent.mkdir()
        self.config.write_text(
            f'model = "{self.model}"\nmodel_provider = "stand-in"\ncheck_for_update_on_startup = false\n'
            "analytics.enabled = false\n"
            "sandbox_workspace_write.exclude_slash_tmp = true\n"  # A real home is not in /tmp.
            f'[model_providers.stand-in]\nname = "x"\nbase_url = "{machine.model.url}/v1"\n'
            'env_key = "STAND_IN"\n'
        )

    def command(self, prompt):
        return ["codex", "exec", prompt]

    def trust(self):
        """Do what its two dialogs do, with the checksums that it gives for the hooks."""
        with self.config.open("a") as config:
            config.write(f'[projects."{self.machine.project}"]\ntrust_level = "trusted"\n')
        hooks = self._ask("hooks/list", {"cwds": [str(self.machine.project)]})["data"][0]["hooks"]
        with self.config.open("a") as config:
            for hook in hooks:
                own, _, of_plugin = hook["currentHash"].partition("/")
                config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{own}"\n')
                if of_plugin:
                    config.write(f'trusted_content_hash = "{of_plugin}"\n')

    def install_plugin(self):
        self.machine.run("codex", "plugin", "marketplace", "add", SOURCE)
        self.machine.run("codex", "plugin", "add", "norn@norn")

    def read(self, path):
        return self.shell(f"cat {path}")

    def write(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return self._script("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch")

    def shell(self, line):
        return self._script("exec_command", {"cmd": line, "login": False})

    def norn(self, tool, **arguments):
        return [self._script(f"mcp__norn__{tool}", arguments)]

    def subagent(self, task):
        spawning = Call("spawn_agent", {"task_name": "help", "message": task, "fork_turns": "none"})
        return [spawning, Call("wait_agent", {"timeout_ms": 60_000})]

    def _script(self, tool, arguments):
        return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")

    def _ask(self, method, parameters):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        hello = {"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
        messages = (hello, {"method": "initialized"}, {"id": 1, "method": method, "params": parameters})
        with (
            subprocess.Popen(["codex", "app-server"], env=self.machine.env, text=True, **pipes) as server,
            closing(server.stdin),
        ):
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 1)["result"]


class Gemini:
    name, model = "gemini", "gemini-2.5-pro"

    def __init__(self, machine):
        self.machine = machine
        machine.env |= {"GOOGLE_GEMINI_BASE_URL": machine.model.url, "GEMINI_API_KEY": "made-up"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        machine.put_json(".gemini/settings.json", settings)

    def command(self, prompt):
        return ["gemini", "-m", self.model, "-p", prompt, "--allowed-tools", "run_shell_command,write_file"]

    def trust(self):
        self.machine.put_json(".gemini/trustedFolders.json", {str(self.machine.project): "TRUST_FOLDER"})

    def install_plugin(self):
        self.machine.put_json(".gemini/trustedFolders.json", {str(SOURCE): "TRUST_FOLDER"})
        self.machine.run("gemini", "extensions", "link", SOURCE / "plugin/gemini", "--consent")

    def read(self, path):
        return Call("read_file", {"file_path": str(path)})

    def write(self, path, text):
        return Call("write_file", {"file_path": str(path), "content": text})

    def shell(self, line):
        return Call("run_shell_command", {"command": line})

    def norn(self, tool, **arguments):
        return [Call(f"mcp_norn_{tool}", arguments)]


class Copilot:
    name, model = "copilot", "gpt-4.1"

    def __init__(self, machine):
        self.machine = machine
        machine.env |= {
            "COPILOT_PROVIDER_BASE_URL": f"{machine.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "made-up",
        }
        machine.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}

    def command(self, prompt):
        return [
            "copilot",
            "--model",
            self.model,
            "-p",
            prompt,
            "--allow-tool",
            "shell",
            "--allow-tool",
            "write",
        ]

    def trust(self):
        self.machine.put_json(".copilot/config.json", {"trustedFolders": [str(self.machine.project)]})

    def install_plugin(self):
        self.machine.run("copilot", "plugin", "marketplace", "add", SOURCE)
        self.machine.run("copilot", "plugin", "install", "norn@norn")

    def read(self, path):
        return Call("view", {"path": str(path)})

    def write(self, path, text):
        return Call("create", {"path": str(path), "file_text": text})

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Run it"})

    def norn(self, tool, **arguments):
        return [Call(f"norn-{tool}", arguments)]

    def subagent(self, task):
        return Call(
            "task", {"description": "Help", "prompt": task, "agent_type": "general-purpose", "name": "help"}
        )


class Opencode:
    name, model = "opencode", "m1"

    def __init__(self, machine):
        self.machine = machine
        options = {"baseURL": f"{machine.model.url}/v1", "apiKey": "made-up"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {self.model: {}}}
        settings = {
            "model": f"stand-in/{self.model}",
            "share": "disabled",
            "provider": {"stand-in": provider},
        }
        machine.env |= {
            f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")
        }
        machine.env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "npm_config_offline": "true"}

    def command(self, prompt):
        # Both versions install a program of the same name.
        return [CLIENTS / "opencode-ai/bin/opencode.exe", "run", *prompt.split()]

    def trust(self):
        """It asks for none."""

    def read(self, path):
        return Call("read", {"filePath": str(path)})

    def write(self, path, text):
        return Call("write", {"filePath": str(path), "content": text})

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Run it"})

    def norn(self, tool, **arguments):
        return [Call(f"norn_{tool}", arguments)]

    def subagent(self, task):
        return Call("task", {"description": "Help", "prompt": task, "subagent_type": "general"})


class Opencode2:
    name, model = "opencode", "m1"

    def __init__(self, machine):
        self.machine = Opencode(machine).machine  # It reads the same settings.

    def command(self, prompt):
        return ["opencode2", "run", "--standalone", *prompt.split()]

    def trust(self):
        """It asks for none."""

    def read(self, path):
        return Call("read", {"path": str(path)})

    def write(self, path, text):
        return Call("write", {"path": str(path), "content": text})

    def shell(self, line):
        return Call("shell", {"command": line})

    def norn(self, tool, **arguments):
        return [Call("execute", {"code": f"return await tools.norn.{tool}({json.dumps(arguments)})"})]

    def subagent(self, task):
        return Call("subagent", {"description": "Help", "prompt": task, "agent": "general"})


DRIVERS = {driver.name: driver for driver in (ClaudeCode, Codex, Gemini, Copilot, Opencode)}
DRIVERS["opencode2"] = Opencode2


def connect(client, how="project"):
    """Connect as a user would: for the project, for the user, or by the plugin. Then answer its dialogs."""
    if how == "plugin":
        client.install_plugin()
    client.machine.norn("connect", client.name, "--hooks", *([] if how == "project" else ["--user"]))
    client.trust()


def converse(client, prompt, *script, options=(), folder=None):
    """Run a client on a prompt, and return the model's requests. A list in the script is several steps."""
    machine = client.machine
    machine.model.follow(step for part in script for step in (part if isinstance(part, list) else [part]))
    client.output = machine.run(*client.command(prompt), *options, folder=folder)
    return machine.model.requests
