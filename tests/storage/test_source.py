from convertkit.storage.opening import open_source


def test_text_comes_without_its_byte_order_mark():
    source = open_source("\ufeffé,x\r\n".encode())
    assert source.head_text == source.text() == "é,x\r\n"
    with source.open_text() as lines:
        assert list(lines) == ["é,x\n"]


def test_any_head_can_be_sniffed_as_text():
    assert open_source(b"ply\n\xff").head_text == "ply\n\ufffd"
