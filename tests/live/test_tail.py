import pytest

from critiqor.live.tail import FileChanged, tail


async def test_what_was_written_just_before_a_rotation_is_not_lost(tmp_path):
    path = tmp_path / "agent.log"
    path.write_bytes(b"first\n")
    chunks = tail(path, lambda: False)
    assert await anext(chunks) == b"first\n"
    with path.open("ab") as log:
        log.write(b"last\n")
    path.rename(tmp_path / "agent.log.1")
    path.write_bytes(b"new\n")
    assert await anext(chunks) == b"last\n"
    with pytest.raises(FileChanged):
        await anext(chunks)


@pytest.mark.parametrize("new", [b"other\n", b"other\nand longer\n"])
async def test_an_overwrite_is_noticed_at_any_length(tmp_path, new):
    path = tmp_path / "agent.log"
    path.write_bytes(b"first\n")
    chunks = tail(path, lambda: False)
    await anext(chunks)
    path.write_bytes(new)
    with pytest.raises(FileChanged, match="overwritten"):
        await anext(chunks)
