"""Applies a printed fix as a user would, by pasting it into a shell."""


def paste_and_trace(machine, fix, *command, **variables):
    """Runs the fix's commands, and traces the command with its variables. It must end clean."""
    assert fix["commands"] or fix["env"]
    for line in fix["commands"]:
        pasted = machine.run("bash", "-c", f'sudo() {{ "$@"; }}; {line}')
        assert pasted.returncode == 0, pasted.stderr
    cured = machine.trace(*command, **(variables | fix["env"]))
    assert (cured.status, cured.verdict, cured.warnings) == (0, "clean", [])
    return cured
