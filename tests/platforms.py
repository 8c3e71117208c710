"""Each platform's own loader, to judge what is written for it. A test skips without its tool."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from mtrans.formats.document import File
from mtrans.workflows.translate_document import filled
from tests.documents import Fake, shouted

# A translation with all that has a meaning in some format.
AWKWARD = '?l\'é: "да" # \\ <& ]]> 😀 {}'
_SYMFONY = Path("/usr/share/php/Symfony/Component")
_RAILS = """
require "i18n"; require "json"
I18n.load_path = [ARGV[0]]
I18n.backend.eager_load!
puts JSON.generate(I18n.backend.translations)
"""
_PHP = f"""
require "{_SYMFONY}/Translation/autoload.php"; require "{_SYMFONY}/Yaml/autoload.php";
$t = new Symfony\\Component\\Translation\\Translator($argv[2]);
$t->addLoader("y", new Symfony\\Component\\Translation\\Loader\\YamlFileLoader);
$t->addResource("y", $argv[1], $argv[2]);
$all = $t->getCatalogue()->all("messages");
foreach (array_slice($argv, 3) as $n) $all[$n] = $t->trans("dogs", ["%count%" => $n]);
echo json_encode($all);
"""
_I18NEXT = """
const i18next = require("i18next"), [content, lng, key, ...counts] = process.argv.slice(1);
const resources = {[lng]: {translation: JSON.parse(content)}};
i18next.init({lng, resources, showSupportNotice: false});
console.log(JSON.stringify(counts.map(count => i18next.t(key, {count: +count}))));
"""
_JAVA = """
class Show {
    public static void main(String[] a) throws Exception {
        var bundle = new java.util.PropertyResourceBundle(new java.io.FileInputStream(a[0]));
        var out = new java.io.PrintStream(System.out, true, "UTF-8");
        for (var key : bundle.keySet()) {
            var text = bundle.getString(key);
            var values = new Object[] {2, "B", 3, 4, 5, 6, 7, 8};
            if (text.contains("{0")) text = java.text.MessageFormat.format(text, values);
            out.print(key + "\\0" + text + "\\0");
        }
    }
}
"""


def awkward(line):
    return AWKWARD.format(line)


def document(content, format, translator=shouted, target="de", existing=None, **settings):
    fake = Fake(translator, target)
    data = content.encode() if isinstance(content, str) else content
    file = File(settings.pop("name", "input"), data, fake.direction, **settings)
    if existing is not None:
        old = existing.encode() if isinstance(existing, str) else existing
        file = file._replace(existing=file._replace(name=target, content=old))
    return filled(fake, file, format)


def written(*arguments, **settings):
    return document(*arguments, **settings).write().decode()


def _run(*command, needs=None):
    if not shutil.which(command[0]) or (needs and not needs.exists()):
        pytest.skip(f"{needs or command[0]} is not installed")
    done = subprocess.run(list(map(str, command)), capture_output=True)
    if lacking := re.search(rb"(?:such file -- |find module ')(i18n\w*)", done.stderr):
        pytest.skip(f"{lacking[1].decode()} is not installed")
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return (done.stdout or done.stderr).decode()


def _saved(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def by_aapt2(content, folder):
    """Each resource, as it is printed."""
    _run("aapt2", "compile", _saved(folder / "values" / "strings.xml", content), "-o", folder)
    dump = _run("aapt2", "dump", "apc", folder / "values_strings.arsc.flat")
    parts = re.split(r"\n +resource \S+ (\S+)\n", re.sub(r" src=\S+", "", dump))[1:]
    values = (re.sub(r"\n {6,}", "\n", re.sub(r"\n {4}type .*", "", part)) for part in parts[1::2])
    return dict(zip(parts[::2], (one.strip().removeprefix("() ") for one in values), strict=True))


def by_rails(content, folder):
    return json.loads(_run("ruby", "-e", _RAILS, _saved(folder / "messages.yml", content)))


def by_symfony(content, folder, language, *counts):
    """With what `dogs` says for each count."""
    path = _saved(folder / "messages.yaml", content)
    return json.loads(_run("php", "-r", _PHP, path, language, *counts, needs=_SYMFONY / "Yaml"))


def by_java(content, folder):
    """A message with arguments is given 2 and "B"."""
    if not shutil.which("javac"):
        pytest.skip("no JDK is installed")
    files = _saved(folder / "Show.java", _JAVA), _saved(folder / "a.properties", content)
    cells = _run("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", *files).split("\0")
    return dict(zip(cells[::2], cells[1::2], strict=False))


def check_with_gnustep(content, folder):
    """With a BOM, which it needs to read UTF-8."""
    path = _saved(folder / "a.strings", "\ufeff" + content.removeprefix("\ufeff"))
    assert "seems ok" in _run("sfparse", path)


def by_i18next(content, language, key, *counts):
    """Node must find the package, as through NODE_PATH."""
    return json.loads(_run("node", "-e", _I18NEXT, content, language, key, *counts))
