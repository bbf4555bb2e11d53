import pathlib
import tempfile

from torch.hub import _download_url_to_file
from torch.utils.model_zoo import HASH_REGEX

assert HASH_REGEX.search("resnet-19c8e357.pth").group(1) == "19c8e357"
with tempfile.TemporaryDirectory() as folder:
    source, copy = pathlib.Path(folder, "source"), pathlib.Path(folder, "copy")
    source.write_text("weights")
    _download_url_to_file(source.as_uri(), str(copy), None, progress=False)
    assert copy.read_text() == "weights"
