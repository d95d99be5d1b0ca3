- id: norn-check
  name: norn check
  description: Fail if memory.json is broken, badly merged or holds a secret, or if MEMORY.md is outdated.
  entry: norn check
  language: python
  files: (^|/)\.norn/(memory\.json|MEMORY\.md|followed/.*\.jsonl)$
  # These go to pip, which then leaves out the model, LanceDB and the TUI.
  additional_dependencies: [--no-deps, --requirement=action/requirements.txt]
