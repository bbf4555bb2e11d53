"""Container images of made-up machines."""

import io
import json
import tarfile

from support.mirror import tarball


def saved_image(m):
    """Takes the kernel and the driver off the machine, and packs it as `docker save` does."""
    for path in ("/proc", "/sys", "/dev", "/lib/modules"):
        m.remove(path)
    for library in [*m.root.rglob("libcuda.so*"), *m.root.rglob("libnvidia-ml*")]:
        library.unlink()
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as archive:
        archive.add(m.root, ".")
    files = {
        "layer.tar": layer.getvalue(),
        "config.json": json.dumps({"config": {"Env": [f"PATH={m.env['PATH']}"]}}),
        "manifest.json": json.dumps([{"Config": "config.json", "Layers": ["layer.tar"]}]),
    }
    return tarball(files, "")
