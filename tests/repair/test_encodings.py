"""Readers decode text, but a file that `fix` edits keeps its bytes."""


def test_an_edited_file_keeps_its_byte_order_mark(m):
    m.builder()
    m.env.update(CUDA_HOME="/nowhere", SHELL="/bin/bash")
    saved = b"\xef\xbb\xbf\n# caf\xc3\xa9 caf\xe9\r\nexport CUDA_HOME=/nowhere\n"
    m.write("/home/ada/.bashrc", saved)
    assert m.ask("fix", "--yes", "--for", "build")["applied"]
    edited = m.path("/home/ada/.bashrc").read_bytes()
    assert edited.startswith(saved)
    assert edited != saved
    m.ask("undo", "--yes")
    assert m.path("/home/ada/.bashrc").read_bytes() == saved
