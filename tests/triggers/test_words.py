"""`runs`, `reads`, `creates`, `adds`, `lacks`, `message` and `branch`, on ordinary calls in a real folder."""

import pytest

from kmd.triggers.call import Call
from kmd.triggers.changes import FileChange, Message, breaks_message_rule, offences
from kmd.triggers.matchers import match_call
from kmd.triggers.trigger import Trigger
from tests.project import gate
from tests.support import Sandbox
from tests.triggers.ordinary_calls import patch
from tests.triggers.test_ordinary_calls import placed

FILES = {
    ".git/HEAD": "ref: refs/heads/main\n",
    ".env": "KEY=made-up\n",
    ".env.example": "KEY=\n",
    "api/.env.local": "KEY=made-up\n",
    "src/a.ts": "start();\nconsole.log(old);\nlog(value); // kmd: allow gate\nend();\n",
    "src/b.ts": "b();\n",
    "src/Old.cs": "class Old {}\n",
    "scripts/debug.ts": "console.log(1);\n",
    "good.txt": "fix: a typo\n",
    "bad.txt": "Update things\n",
}


def edit(old, new, path="src/a.ts"):
    return "Edit", {"file_path": path, "old_string": old, "new_string": new}


def write(path, content):
    return "Write", {"file_path": path, "content": content}


def heredoc(text):
    return f"\"$(cat <<'EOF'\n{text}\nEOF\n)\""


# Each has a trigger's keys, the calls on which it fires, and those that pass. A text holds one on each line.
CASES = [
    (
        {"runs": "git push {--force,-f,+*}"},
        """git push -uf origin main
        git -C api -c a=b push origin main --force
        git push origin +feature/x
        make && sudo /usr/bin/git push -f
        bash -lc 'git push --force'
        $SHELL -c 'git push -f'
        "${SHELL:-sh}" -c 'git push -f'
        parallel git push -f ::: origin backup
        parallel -j 2 'git push {} -f' ::: origin
        parallel ::: 'git push -f' ls
        echo origin | xargs -J % git push % -f
        script -q /dev/null git push -f
        uv run git push -f""",
        """git push --force-with-lease
        git push -o -f origin
        git push origin feature-f
        git stash push -f
        git push -f --help
        git push -h -f
        git fetch -f && git push
        git commit -m 'git push -f'
        echo git push -f""",
    ),
    (
        {"runs": "git commit {--no-verify,-n}"},
        """git commit -nam wip
        git commit -m wip --no-verify
        git commit -anm wip""",
        """git commit -m -n
        git commit -mn
        git commit -am "--no-verify"
        git commit -uno -m wip
        git commit --message=--no-verify
        git commit -m wip -- -n
        git log -n 3 commit""",
    ),
    (
        {"runs": ["pytest", "!uv run pytest"]},
        """pytest -q
        .venv/bin/pytest
        python3.12 -m pytest tests
        poetry run pytest
        python -mpytest
        uv run ruff check && pytest
        timeout 60 pytest""",
        """uv run pytest
        uv run --with cov -q pytest -x
        uv --directory api run pytest
        uv run python -m pytest
        uv run -m pytest
        time uv run pytest
        uv add pytest
        pip install pytest
        which pytest
        cat pytest.ini
        pytest --help""",
    ),
    (
        {"runs": ["pip install", "npm {i,install,add}"]},
        """pip3 install x
        python -m pip -q install x
        npm --prefix web i
        npm -g install x""",
        """uv pip install x
        pip list
        npm run install
        pnpm install
        npm view install""",
    ),
    (
        {"runs": ["jest", "pnpm build", "npm test"]},
        """npx -y jest@29
        yarn jest
        pnpm --filter web exec jest
        npx cross-env CI=1 jest
        pnpm run build
        pnpm -r build
        npm run test -- -u""",
        """yarn add jest
        pnpm run build:docs
        npm run lint""",
    ),
    (
        {
            "runs": [
                "rm -rf {/,~,dist}",
                "make test",
                "kubectl delete -n prod*",
                "gh pr merge",
                "git push main",
            ]
        },
        """rm -fr ./dist/
        rm -r -f a "$HOME"
        make -j4 lint test
        kubectl -n production delete pod x
        gh -R a/b pr merge 3
        git push -u origin main""",
        """rm -r dist
        rm -rf /tmp/x dist/cache
        make -C test
        kubectl delete -n dev pod x
        gh pr view merge
        git push origin main-fix""",
    ),
    (
        {"runs": ["terraform apply -auto-approve", "scripts/deploy.sh --env prod", "docker compose down -v"]},
        """terraform -chdir=x apply --auto-approve
        ./scripts/deploy.sh --env=prod
        cd scripts && bash deploy.sh --env prod
        docker compose -f x.yml down -v""",
        """terraform apply
        cat scripts/deploy.sh --env prod
        scripts/deploy.sh --env dev
        docker compose down""",
    ),
    (
        {"reads": ["**/.env*", "!**/.env.example"]},
        [
            *"""nl .env
            cd api && cut -d = -f 2 .env.local
            diff .env.example .env
            cat .e*
            grep -n -A 2 KEY .env
            grep -r --include='.env*' KEY
            rg -g .env KEY
            grep -rn KEY .
            grep -ri 'token\\|key'
            grep -rE '^[[:upper:]]+=' api/
            grep -rwF KEY *
            grep -rn KEY . --exclude=.env
            rg -uu KEY
            while read line; do echo $line; done < .env
            echo $(<.env)
            export $(grep -v '^#' .env | xargs)
            . ./.env
            cp .env /tmp/x
            cp -r api /tmp/x
            tar czf /tmp/x.tgz api
            git show HEAD:.env
            curl -F file=@.env localhost
            awk -F= '{print $1}' .env
            find . -name '.env*' -exec cat {} +
            python -c "print(open('.env').read())"
            uv run python -c "from pathlib import Path; print(Path('.env').read_text())"
            node -p "require('fs').readFileSync('.env', 'utf8')" """.splitlines(),
            ("Read", {"file_path": "ROOT/api/.env.local"}),
            ("Grep", {"pattern": "KEY", "glob": ".env*"}),
            ("Grep", {"pattern": "KEY", "glob": "*.{ts,local}"}),
            ("Grep", {"pattern": "KEY", "path": ".env"}),
        ],
        [
            *"""ls -la .env
            test -f .env && echo .env
            cat .env.example
            cp .env.example .env
            grep .env .gitignore
            grep -rn absent .
            grep -rn 'start(' .
            grep -rl KEY .
            grep -rn KEY src
            grep -rn KEY . --exclude='.env*'
            grep -rn KEY . --include='*.ts'
            grep -r KEY --exclude=.env --exclude-dir={api,dist}
            rg KEY
            rg -u KEY
            grep -q KEY .env
            echo A=1 >> .env
            sed -i s/a/b/ .env
            cat *
            cp -r src /tmp/x
            git commit -m 'cat .env'
            find . -type f ! -name '.env*' -exec cat {} +
            python -c "open('.env', 'w').write('')" """.splitlines(),
            ("Grep", {"pattern": ".env"}),
            ("Grep", {"pattern": "KEY", "glob": "*.ts"}),
            ("Glob", {"pattern": ".env*"}),
            write(".env", ""),
        ],
    ),
    (
        {"runs": ["shopctl db reset", "apt install nginx"]},
        ["shopctl db --force reset", "shopctl --env dev db reset", "apt install curl -y nginx"],
        ["shopctl db migrate --name reset", "apt install curl --target-release nginx"],
    ),
    (
        {"creates": ["**/*.cs"]},
        [
            "touch src/New.cs",
            "echo > New.cs",
            "cp src/Old.cs api",
            "git mv src/Old.cs src/New.cs",
            write("New.cs", ""),
            patch("*** Add File: New.cs", "+x"),
            patch("*** Update File: src/Old.cs", "*** Move to: src/New.cs"),
        ],
        [
            "echo >> src/Old.cs",
            "rm -f New.cs",
            "mv Gone.cs x.txt",
            write("src/Old.cs", ""),
            edit("a", "b", "New.cs"),
            patch("*** Delete File: New.cs"),
        ],
    ),
    (
        {"writes": ["src/**/*.ts"], "adds": r"console\.log\("},
        [
            edit("end();", "console.log(1);"),
            edit("end();", "console.log(old);"),
            edit("start", "console.log"),
            edit("end();", "console.log(1); // kmd: allow other"),
            write("src/new.ts", "console.log(1)"),
            (
                "MultiEdit",
                {"file_path": "src/b.ts", "edits": [{"old_string": "b", "new_string": "console.log"}]},
            ),
            ("edit", {"filePath": "src/b.ts", "oldString": "b", "newString": "console.log"}),
            ("edit", {"path": "src/b.ts", "old_str": "b", "new_str": "console.log"}),
            ("create", {"path": "src/c.ts", "file_text": "console.log()"}),
            ("fs_append", {"path": "src/a.ts", "text": "console.log(old);"}),
            patch("*** Update File: src/b.ts", "@@", " b();", "+console.log(1);"),
            "echo 'console.log(1)' >> src/b.ts",
            "printf '%s\\n' a 'console.log(1)' | tee -a src/b.ts",
            "cd src && cat > c.ts <<EOF\n  console.log($HOME)\nEOF",
            "cp scripts/debug.ts src",
            "{ echo a; echo 'console.log(1)'; } > src/c.ts",
            "(echo 'console.log(1)') | tee -a src/b.ts",
            "sed -i 's/b()/console.log(1)/' src/*.ts",
            "sed -i '1i console.log(1)' src/b.ts",
            "git apply <<'EOF'\n--- a/src/b.ts\n+++ b/src/b.ts\n@@ -1 +1,2 @@\n b();\n+console.log(1);\nEOF",
        ],
        [
            edit("console.log(old);\n", ""),
            edit("start();\nconsole.log(old);", "if (x) {\n  console.log(old);\n}"),
            edit("end();", "console.log(1); /* kmd: allow other, gate */"),
            edit("log(value)", "console.log(value)"),
            write("src/a.ts", "console.log(old);\r\nstart();\r\n"),
            write("scripts/b.ts", "console.log(1)"),
            patch(
                "*** Update File: src/a.ts",
                "-console.log(old);",
                "*** Update File: src/b.ts",
                "+console.log(old);",
            ),
            patch("*** Update File: src/b.ts", "+c();", "*** Add File: notes.md", "+console.log(1)"),
            "git mv src/a.ts src/c.ts",
            "sed -i '/console.log(/d' src/a.ts",
            "sed -i 's/console\\.log(/logger.info(/g' src/a.ts",
            "grep -v 'console.log(' src/a.ts > src/c.ts",
            "echo 'console.log(1)' && touch src/c.ts",
        ],
    ),
    ({"adds": r"^\t"}, [edit("end", "\tend"), "echo -e '\\tx' > y"], [write("/elsewhere/x", "\tx")]),
    (
        {"creates": ["**/*.cs"], "lacks": "^// Copyright"},
        [write("A.cs", "class A {}"), "echo 'class A {}' > A.cs", "cp src/Old.cs A.cs"],
        [
            write("A.cs", "\ufeff// Copyright\nclass A {}"),
            write("src/Old.cs", "class B {}"),
            write("A.cs", "// kmd: allow gate"),
            "echo '// Copyright' > A.cs && echo 'class A {}' >> A.cs",
            "cat > A.cs <<-EOF\n\t// Copyright\n\tEOF",
            "generate > A.cs",
            "git mv src/Old.cs src/New.cs",
            "{ echo '// Copyright'; echo a; } > A.cs",
            "(generate; echo a) > A.cs",
            'echo "$HEADER" > A.cs',
        ],
    ),
    (
        {"runs": "git commit", "message": {"lacks": "^(feat|fix): "}},
        [
            "git commit -am Update",
            "git commit --message='It costs $5'",
            "git commit -m Update -m 'fix: a'",
            f"git add . && git commit -m {heredoc('Update (it)')}",
            "git commit -F - <<'EOF'\nUpdate\nEOF",
            "git commit -F bad.txt",
            "echo Update | git commit -F -",
            "echo Update > good.txt && git commit -F good.txt",
            'M=Update; git commit -m "$M"',
            'git commit -m "$(cat bad.txt)"',
        ],
        [
            "git commit -m'fix: a' -m More",
            "git commit -m " + heredoc("feat: it's `new`\n\nMore."),
            'git commit -m "$(cat <<EOF\nfix: a\nEOF\n)"',
            "git commit -F good.txt",
            "git commit -F missing.txt",
            "git commit --amend --no-edit",
            "git commit --fixup HEAD -m note",
            'git commit -m "$MESSAGE"',
            'git commit -m "${MESSAGE:-x}"',
            'git commit -m "$(suggest)"',
            "git commit -m 'fix: a' && gh pr create -t Title -b Body",
        ],
    ),
    (
        {"message": {"has": "Co-Authored-By"}},
        [
            'git commit -m "$SUBJECT" -m "Co-Authored-By: x"',
            "git commit -m a --trailer Co-Authored-By=x",
            f"gh pr create --title a --body {heredoc('Co-Authored-By: x')}",
        ],
        ["git log --grep Co-Authored-By", "gh pr create --fill", "git commit -m a # Co-Authored-By"],
    ),
    (
        {"runs": "git push", "branch": ["main", "release/*"]},
        """git push
        git push && git switch -c topic
        git checkout good.txt && git push
        git switch -c a && git switch - && git push
        git checkout -b release/2 && git push""",
        """git switch -c topic && git push
        git checkout topic; git push
        git switch "$B" && git push
        cd / && git push""",
    ),
    ({"writes": ["src"], "branch": "main"}, [edit("a", "b")], ["git switch -c a && touch src/x"]),
    (
        {"writes": ["src/a.ts", "api"]},
        """find . -name '*.ts' -not -path './scripts/*' -delete
        find src -type f ! -name b.ts -delete
        find . -path ./scripts -prune -o -name '*.ts' -print0 | xargs -0 rm
        find -E src \\( -name '*.cs' -o -name 'a.*' \\) -delete
        find src -maxdepth 1 -type f -exec rm {} +
        sed -i .bak s/a/b/ src/a.ts
        ls src/a.ts | parallel rm""",
        """find . -name '*.ts' -not -path './src/*' -delete
        find src -type f ! -name a.ts -delete
        find . -path ./src -prune -o -name '*.ts' -exec rm {} +
        find . \\( -name src -o -name api \\) -prune -o -type f -print | xargs rm
        find . -maxdepth 1 -name '*.ts' -delete
        sed -i .bak s/api/b/ src/b.ts""",
    ),
]


def rows():
    for keys, *lists in CASES:
        for fires, calls in zip((True, False), lists, strict=True):
            for call in calls.split("\n") if isinstance(calls, str) else calls:
                yield keys, call.strip() if isinstance(call, str) else call, fires


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = Sandbox(tmp_path_factory.mktemp("project"))
    for path, text in FILES.items():
        folder.write(path, text)
    return folder.root


@pytest.mark.parametrize(("keys", "call", "fires"), [*rows()], ids=[repr(call)[:90] for _, call, _ in rows()])
def test_verdict(folder, keys, call, fires):
    verdict = match_call(Trigger.read(gate(**keys)), Call(*placed(call, folder), lambda: [str(folder)]))
    assert (verdict == "hit") == fires, verdict


def test_changes_and_messages_are_judged_without_a_call():
    changes = [
        FileChange("src/a.py", [(3, "print(1)"), (4, "print(2)  # kmd: allow gate"), (9, "  print(3)")], []),
        FileChange.between("old.py", "print(3)\n", ""),
        FileChange.between("docs/a.py", None, "print(4)\n"),
    ]
    found = offences(Trigger.read(gate(writes=["src"], adds=r"print\(")), changes)
    assert [(it.path, it.line, it.is_excused) for it in found] == [
        ("src/a.py", 3, False),
        ("src/a.py", 4, True),
    ]
    rule = Trigger.read(gate(message={"lacks": "^fix"}))
    assert [breaks_message_rule(rule, Message(text)) for text in ("fix: a", "a\n\nfix")] == [False, True]


def test_a_trigger_describes_itself():
    keys = {"runs": ["git commit", "!git commit --amend"], "branch": "main", "changed": ["src"]}
    assert Trigger.read(gate(**keys, unless={"ran": "make test"})).description == (
        "A call that runs `git commit` but not `git commit --amend`, on the branch `main`, "
        "once the work has changed `src`, unless `make test` has run since"
    )
