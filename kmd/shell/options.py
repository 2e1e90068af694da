"""How common programs read their arguments: which options take a value, and which words are subcommands."""

_GREP = "-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count --context"
_MESSAGE = "-m -F --message --file"
_PACKAGES = "-C -F --prefix --filter --dir --cwd --workspace --registry --tag --otp"
# By program, or by program and subcommand.
_VALUED = {
    "git commit": f"{_MESSAGE} -C -c -t --author --date --fixup --squash --trailer --reuse-message",
    "git tag": f"{_MESSAGE} -u --sort --format --contains --points-at",
    "git merge": f"{_MESSAGE} -s -X --strategy --strategy-option",
    "git notes": _MESSAGE,
    "git stash": "-m --message",
    "git push": "-o --push-option --repo --receive-pack",
    "git pull": "-s -X --depth",
    "git rebase": "-s -X -x --onto --exec",
    "git checkout": "-b -B --orphan",
    "git switch": "-c -C --create --force-create --orphan",
    "git restore": "-s --source",
    "git clean": "-e --exclude",
    "git clone": "-b -o -c --branch --depth",
    "git grep": _GREP,
    **dict.fromkeys(("git log", "git show", "git diff"), "-n -S -G -L --grep --author --since --until"),
    "git blame": "-L",
    "gh": "-R -t -b -F -B -H -l -q -X -S --repo --title --body --body-file --base --head --label --jq --json "
    "--method --search --subject --assignee --reviewer --notes",
    "gh api": "-f --field --raw-field",
    "glab": "-R -t -d --repo --title --description",
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep"), _GREP),
    **dict.fromkeys(("rg", "ag"), f"{_GREP} -g -t -T -r -j -M --glob --iglob --type --type-not --replace"),
    **dict.fromkeys(("sed", "gsed"), "-e -f --expression --file"),
    **dict.fromkeys(("awk", "gawk"), "-f -v -F -i"),
    "jq": "-f --from-file --indent",
    **dict.fromkeys(("head", "tail"), "-n -c --lines --bytes"),
    "cut": "-d -f -c -b",
    "sort": "-o -k -t --output",
    "diff": "-x -I -U --exclude --label",
    "base64": "-w -o",
    "curl": "-X -H -d -F -T -o -u -A -b -e -m -w --request --header --data --data-raw --data-binary --json "
    "--data-urlencode --form --upload-file --output --user",
    "tar": "-f -C -X -T --file --directory --exclude",
    "rsync": "-e -f --exclude --include --filter --exclude-from",
    "scp": "-i -P -o -F",
    "ssh": "-i -p -o -l -F -L -R -J",
    "make": "-C -f -I -o -W --directory --file",
    "just": "-f -d --justfile",
    "pytest": "-k -m -p -c -o -n -W -r --deselect --ignore --rootdir --maxfail --tb",
    "python": "-m -c -W -X",
    "pip": "-r -c -e -i -t --requirement --index-url --target --python --proxy",
    "uv": "-p --python --with --project --directory --package --extra --group",
    "npm": f"{_PACKAGES} -w -m --message",
    **dict.fromkeys(("pnpm", "yarn", "bun"), _PACKAGES),
    "cargo": "-p -F -j -Z --package --features --manifest-path --target --bin --test --config",
    "go": "-C -run -o -tags",
    **dict.fromkeys(("docker", "podman"), "-H --host --context --name --env --file --profile --project-name"),
    **dict.fromkeys(("docker run", "docker exec"), "-e -v -p -w -u"),
    "docker build": "-f -t",
    **dict.fromkeys(("kubectl", "helm"), "-n -l -o -c --namespace --context --kubeconfig --selector"),
    **dict.fromkeys(("kubectl apply", "kubectl delete"), "-f --filename"),
    "aws": "--profile --region --output --query",
    "psql": "-c -d -h -U -p -f --command",
    "find": "-name -iname -path -ipath -regex -type -newer -printf",
}
# Programs whose long options have one dash, and so never cluster.
ONE_DASH = {"find", "go", "gofmt", "terraform", "tofu", "java", "javac", "xcodebuild", "ffmpeg", "openssl"}
ONE_DASH |= {"gcc", "g++", "cc", "clang", "swift", "packer", "sqlite3"}
_NO_SUBCOMMANDS = {"make", "just", "task", "rake", "mvn", "mvnw", "gradle", "gradlew", "ninja", "pytest"}
_NO_SUBCOMMANDS |= {"rm", "rmdir", "cp", "mv", "ln", "cat", "ls", "touch", "mkdir", "chmod", "chown", "tee"}
_NO_SUBCOMMANDS |= {"kill", "pkill", "killall", "curl", "wget", "ssh", "scp", "rsync", "find", "grep", "psql"}
_TWO_LEVELS = {"gh", "glab", "aws", "az", "gcloud", "prisma", "supabase", "wrangler"}
_GROUPS = {"run", "exec", "dlx", "stash", "remote", "worktree", "submodule", "compose", "system", "image"}
_GROUPS |= {"volume", "container", "network", "pip", "tool", "state", "mod", "cache", "workspace"}


def valued_options(program: str, words: list[str]) -> str:
    """List the options that take a value, as `Arguments` wants them. `words` follow the program."""
    return f"{_VALUED.get(program, '')} {_VALUED.get(' '.join([program, *words[:1]]), '')}"


def is_known(program: str) -> bool:
    """Whether these tables tell a program's operands from its options' values."""
    return program in _VALUED or program in _NO_SUBCOMMANDS or program == "git"


def subcommand_depth(program: str, first: str) -> int:
    """Return how many of a program's first operands are subcommands."""
    if program in _NO_SUBCOMMANDS:
        return 0
    return 2 if program in _TWO_LEVELS or first in _GROUPS else 1
