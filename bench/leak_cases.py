"""The programs that `leaks.py` scores, and how each is run."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import Command
from soak import Load, soak

TOOLS = Path(os.environ["TENURE_TOOLS"])
WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
NODE, JDK, JARS = TOOLS / "node24/bin/node", TOOLS / "jdk17/lib/jvm", Path("/usr/share/java")
PYTHON = TOOLS / "python-programs/bin/python"
MAVEN_REPOSITORY = Path("/usr/share/maven-repo")
LOAD_SECONDS = 20
REDEPLOYS = 6
#: Each runner's test file, and what runs a folder of copies of that.
SUITES: dict[str, tuple[str, list[str]]] = {
    "jest": ("jest.cjs", ["../node_modules/jest/bin/jest.js", "--config", "jest.json"]),
    "vitest": ("vitest.mjs", ["../node_modules/vitest/vitest.mjs", "run"]),
    "node-test": ("node.cjs", ["--test"]),
}
PYTHON_SERVERS = {"shop.py": ["-m", "gunicorn", "shop:app"], "gateway.py": ["gateway.py"]}


@dataclass(frozen=True)
class Case:
    file: str
    arguments: list[str]
    #: What $LEAK is.
    leak: str
    #: What the findings must have in their holder or their cut, in any order.
    holders: list[str]
    #: What the first finding's `file:line` must have, if anything.
    site: str
    #: It only builds its result, so the report must lead with its peak.
    is_job: bool

    def name(self) -> str:
        return "-".join([self.file, *self.arguments, *filter(None, [self.leak])])

    def can_idle(self) -> bool:
        is_program = self.file.endswith(("js", ".java")) and "attach" not in self.arguments
        return is_program or self.file in ["tomcat", *PYTHON_SERVERS]

    def run(self, tenure: str, out: Path, idles: bool) -> None:
        environment: Command = ["env", f"LEAK={self.leak}", f"JAVA_HOME={JDK}"]
        record: Command = [*environment, tenure, "record", "--quiet", "-o", out, "--"]
        with tempfile.TemporaryDirectory(dir=".") as name:
            folder = Path(name).resolve()
            if self.file == "tomcat":
                self.run_tomcat(record, folder, idles)
            elif "attach" in self.arguments:
                self.run_attached(environment, [tenure, "attach", "--quiet", "-o", out], folder)
            elif self.file == "react":
                script = WORKLOADS / "node/react-page.mjs"
                run([NODE, script, TOOLS / "page-bench/node_modules", out], folder)
            elif self.file == "tsc":
                files = TOOLS / "dump-bench/node_modules/typescript/lib"
                check: Command = [files / "tsc.js", "--noEmit", "--target", "es2022"]
                run([*record, NODE, *check, "typescript.d.ts"], files)
            elif self.file == "fastify.cjs":
                launcher = ["node_modules/tsx/dist/cli.mjs"] * ("tsx" in self.arguments)
                soak([*record, NODE, *launcher, self.file], LOAD_SECONDS, LOAD_SECONDS * idles)
            elif self.file in PYTHON_SERVERS:
                # Without an address, gunicorn would listen on every interface.
                start = 'GUNICORN_CMD_ARGS="--bind 127.0.0.1:$PORT --log-level error" exec "$@"'
                server = ["env", f"HOME={folder}", "sh", "-c", start, "sh", *record, PYTHON]
                soak([*server, *PYTHON_SERVERS[self.file]], LOAD_SECONDS, LOAD_SECONDS * idles)
            elif self.file == "maven":
                self.run_maven(record, folder)
            elif self.file == "pytest":
                tests: Command = [PYTHON.with_name("pytest"), "-q", "../test_orders.py"]
                run(["env", f"TESTS={self.arguments[0]}", *record, *tests], folder)
            elif self.file in SUITES:
                self.run_suite(record, folder)
            else:
                run([*record, *self.program(idles)], Path())

    def program(self, idles: bool) -> Command:
        stem, kind = self.file.split(".")
        if kind == "java":
            return [JDK / "bin/java", *["Idle"] * idles, stem, *self.arguments]
        if kind.endswith("js"):
            return [NODE, *["-r", "./idle.cjs"] * idles, self.file, *self.arguments]
        if kind == "py":
            return [PYTHON, self.file]
        return [TOOLS / "dart/bin/dart" if kind == "dart" else "lua", self.file]

    def run_attached(self, environment: Command, attach: Command, folder: Path) -> None:
        watching: list[subprocess.Popen[bytes]] = []

        def watch(share: float) -> None:
            if not watching and share > 0.1:
                watching.append(subprocess.Popen([*attach, (folder / "pid").read_text().strip()]))
            elif share > 0.95:
                watching[0].send_signal(signal.SIGINT)
                watching[0].wait()

        start = f'echo $$ >{folder}/pid; exec "$@" 2>/dev/null'
        server: Command = [*environment, "sh", "-c", start, "sh", NODE, self.file]
        soak(server, LOAD_SECONDS, 0, Load(disturb=watch))

    def run_tomcat(self, record: Command, base: Path, idles: bool) -> None:
        shutil.copytree("tomcat", base, dirs_exist_ok=True)
        due = [(turn + 0.3) / REDEPLOYS for turn in range(REDEPLOYS)]

        def redeploy(share: float) -> None:
            if due and share > due[0]:
                due.pop(0)
                (base / "webapps/shop/WEB-INF/web.xml").touch()

        load = Load(
            lambda number: f"/shop/item?id={number % 5000 + 1}",
            "cookieless" not in self.arguments,
            redeploy if "redeploy" in self.arguments else None,
        )
        start = 'CATALINA_OPTS=-Dport=$PORT exec "$@" /usr/share/tomcat10/bin/catalina.sh run'
        command = ["env", f"CATALINA_BASE={base}", "sh", "-c", f"{start} 2>{base}/logs/out", "sh"]
        soak([*command, *record], LOAD_SECONDS, LOAD_SECONDS * idles, load)

    def run_suite(self, record: Command, folder: Path) -> None:
        (template, runner), (files, tests, *options) = SUITES[self.file], self.arguments
        for number in range(int(files)):
            shutil.copy(template, folder / f"{number}.test{Path(template).suffix}")
        # Jest cannot load the ES module that Fastify's tests take cookies from.
        (folder / "cookie.js").touch()
        settings = {"testRegex": "test.cjs$", "moduleNameMapper": {"^cookie$": "<rootDir>/cookie"}}
        (folder / "jest.json").write_text(json.dumps(settings))
        run(["env", f"TESTS={tests}", *record, NODE, *runner, *options], folder)

    def run_maven(self, record: Command, folder: Path) -> None:
        shutil.copytree("maven", folder, dirs_exist_ok=True)
        plugin = max(
            (MAVEN_REPOSITORY / "org/apache/maven/plugins/maven-surefire-plugin").iterdir()
        )
        goal = f"org.apache.maven.plugins:maven-surefire-plugin:{plugin.name}:test"
        maven = ["mvn", "-B", "-o", f"-Dmaven.repo.local={MAVEN_REPOSITORY}", goal]
        run(["env", f"TESTS={self.arguments[0]}", *record, *maven], folder)


def run(command: Command, folder: Path) -> None:
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{ran.stdout}{ran.stderr}")


def read_cases() -> list[Case]:
    folders = ["leaks", "growth", "python/leaks"]
    lists = [(WORKLOADS / folder / "cases.json").read_text() for folder in folders]
    return [
        Case(
            row["file"],
            row.get("arguments", "").split(),
            row.get("leak", ""),
            [holder for holder in [row["holder"], row.get("second")] if holder],
            row.get("site", ""),
            row.get("job", False),
        )
        for text in lists
        for row in json.loads(text)
    ]


def prepare() -> None:
    """Fills the current folder with all that the cases need."""
    for name in ["leaks", "growth", "suites", "python/leaks"]:
        shutil.copytree(WORKLOADS / name, ".", dirs_exist_ok=True)
    shutil.copy(WORKLOADS / "node/fastify.cjs", ".")
    Path("node_modules").symlink_to(TOOLS / "growth-bench/node_modules")
    javac: Command = [
        JDK / "bin/javac",
        "-cp",
        f"{JARS}/junit4.jar:{JARS}/tomcat10-servlet-api.jar",
    ]
    run([*javac, *Path().glob("*.java")], Path())

    run([*javac, "-d", "maven/target/test-classes", "OrdersTest.java"], Path())
    shutil.copy("pom.xml", "maven")

    webapp = Path("tomcat/webapps/shop/WEB-INF")
    shutil.copytree(WORKLOADS / "tomcat", "tomcat/conf")
    run([*javac, "-d", webapp / "classes", "tomcat/conf/ShopServlet.java"], Path())
    for folder in [webapp / "lib", Path("tomcat/logs"), Path("tomcat/temp")]:
        folder.mkdir()
    shutil.move("tomcat/conf/web.xml", webapp)
    shutil.copy(JARS / "h2.jar", webapp / "lib")
