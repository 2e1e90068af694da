import json
import re
import shutil
import zlib
from base64 import b64decode

from kmd.config.settings import load_config
from kmd.index.refresh import consult
from kmd.view.collect import collect
from kmd.view.document import document
from tests.support import REPOSITORY, Sandbox

# A transparent GIF of one pixel.
PIXEL = bytes.fromhex(
    "47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b"
)


def example(folder):
    shutil.copytree(REPOSITORY / "examples/vault", folder / "vault")
    (folder / ".kmd").mkdir()
    return Sandbox(folder / "vault")


def written(vault, scope=None):
    config = load_config(str(vault.root))
    return document(config, consult(config, lambda snapshot: collect(snapshot, scope, config.root)))


def data_in(html, name="data"):
    return json.loads(re.search(rf'id="{name}">(.*?)</script>'.encode(), html)[1])


def bodies_in(html):
    parcels = data_in(html, "contents")["parcels"]
    return [body for parcel in parcels for body in json.loads(zlib.decompress(b64decode(parcel)))]


def body_of(vault, path, scope=None):
    html = written(vault, scope)
    paths = [page["path"] for page in data_in(html)["pages"]]
    return bodies_in(html)[paths.index(path)]
