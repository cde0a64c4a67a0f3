import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feeds.errors import QuakeshadeError
from feeds.transports import stomp_frames
from feeds.transports.stomp_frames import Frame, FrameReader, encode

CONVERSATION = (
    b"\nCONNECTED\r\nversion:1.2\r\nheart-beat:0,0\r\n\r\n\0\r\n\n"
    b"RECEIPT\n\n\0"
    b"MESSAGE\nack:ID\\chost\\c1\\\\c\\n\\r\nack:second\nempty:\n\n\n<hb/>\n\n\0\n"
    b"MESSAGE\ncontent-length:6\nplace:Z\xc3\xbcrich\n\n\0a\n\n\0b\0"
    b"ERROR\ncontent-length:0\nmessage:no: never\n\n\0"
)
FRAMES = [
    Frame("CONNECTED", {"version": "1.2", "heart-beat": "0,0"}),
    Frame("RECEIPT", {}),
    Frame("MESSAGE", {"ack": "ID:host:1\\c\n\r", "empty": ""}, b"\n<hb/>\n\n"),
    Frame("MESSAGE", {"content-length": "6", "place": "Zürich"}, b"\0a\n\n\0b"),
    Frame("ERROR", {"content-length": "0", "message": "no: never"}),
]


def frames(*pieces):
    reader = FrameReader()
    return [frame for piece in pieces for frame in reader.read(piece)]


def test_a_conversation_reads_the_same_split_at_any_byte():
    for cut in range(len(CONVERSATION)):
        assert frames(CONVERSATION[:cut], CONVERSATION[cut:]) == FRAMES
    assert frames(*(bytes([byte]) for byte in CONVERSATION)) == FRAMES


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_text_stays_one_header(text):
    assert frames(encode("RECEIPT", {"name": text})) == [Frame("RECEIPT", {"name": text})]


@pytest.mark.parametrize("length", [b"", b"content-length:6000\n"])
def test_a_body_past_the_limit_is_passed_over_and_the_next_is_read(monkeypatch, length):
    monkeypatch.setattr(stomp_frames, "MAX_MESSAGE_BYTES", 2000)
    monkeypatch.setattr(stomp_frames, "END_BYTES", 500)
    pieces = [str(digit).encode() * 600 for digit in range(10)]
    large, small = frames(b"MESSAGE\n" + length + b"\n", *pieces, b"\0MESSAGE\n\n" + b"y" * 2000 + b"\0")
    assert (large.too_large, large.body) == (True, b"0" * 500 + b"9" * 500)
    assert (small.too_large, small.body) == (False, b"y" * 2000)


def test_a_body_that_is_said_to_be_past_the_limit_is_never_held():
    reader, piece = stomp_frames.FrameReader(), bytes(1 << 18)
    assert not list(reader.read(b"MESSAGE\ncontent-length:%d\n\n" % (257 << 18)))
    tracemalloc.start()
    [large] = (frame for one in [*[piece] * 257, b"\0"] for frame in reader.read(one))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert large.too_large
    assert peak < 2 << 20


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"HTTP/1.1 400", "does not speak STOMP"),
        (b"\x15\x03\x03", "stomps://"),
        (b"MESS\n", "does not speak STOMP"),
        (b"MESSAGE\nname:" + b"x" * 70_000, "64 KiB"),
        (b"MESSAGE\ncontent-length:-1\n\n", "not a count"),
        (b"MESSAGE\ncontent-length:1\n\nab\0", "does not end"),
    ],
    ids=range(6),
)
def test_what_is_not_stomp_is_named(sent, cause):
    with pytest.raises(QuakeshadeError, match=cause):
        frames(sent)
