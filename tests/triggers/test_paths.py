import pytest

from tests.project import gate


@pytest.mark.parametrize(
    ("globs", "line", "denied"),
    [
        (["**/*.js", "!/TOP"], "echo > src/a.js", True),
        (["/TOP"], "echo > README", False),
        (["/TOP"], "echo > TOP/a", True),
        (["/TOP"], "echo > /TOP/elsewhere", True),
        (["ROOT/dist"], "echo > dist/a", True),
        (["~/.ssh/**", "/etc/**"], "rm -rf .", False),
        (["~/.ssh"], "rm -rf ~", True),
        (["{gen,[d]ist}/**"], "echo > dist/a", True),
        (["/gen/**"], "rm -rf .", True),
        (["dist/**", "!dist/cache/**"], "rm -rf dist/cache", False),
        (["dist/**", "!dist/cache/**"], "rm -rf dist", True),
        (["dist", "!dist/cache/keep.txt"], "rm dist/cache/k*", False),
        (["**/*.gen.ts"], "rm -rf 'app/[slug]'", True),
    ],
)
def test_writes(project, globs, line, denied):
    def placed(text):
        return text.replace("TOP", project.root.parts[1]).replace("ROOT", str(project.root))

    project.write("dist/cache/keep.txt", "")
    project.write("app/[slug]/a.gen.ts", "")
    project.triggers(gate(writes=list(map(placed, globs))))
    assert bool(project.shell(placed(line)).stdout) == denied
