"""The parts of RTSP and RTP that the mock camera and the mock viewer share."""

import struct

IDR, SPS, PPS = 5, 7, 8
_AGGREGATE, _FRAGMENT, _H265_FRAGMENT = 24, 28, 49
_PAYLOAD_BYTES = 1400


def unit_type(unit):
    return unit[0] & 31


def read(stream):
    """Returns an interleaved packet as (channel, bytes), or a message as (line, headers, body)."""

    def exactly(count):
        data = stream.read(count)
        if len(data) < count:
            raise ConnectionError("the peer hung up")
        return data

    first = exactly(1)
    if first == b"$":
        channel, length = struct.unpack("!BH", exactly(3))
        return channel, exactly(length)
    line = (first + stream.readline()).decode().strip()
    headers = {}
    while header := stream.readline().decode().strip():
        name, _, value = header.partition(":")
        headers[name.lower()] = value.strip()
    return line, headers, exactly(int(headers.get("content-length", 0))).decode()


def message(line, headers, body=""):
    if body:
        headers = {**headers, "Content-Length": len(body)}
    lines = [line, *(f"{name}: {value}" for name, value in headers.items()), "", body]
    return "\r\n".join(lines).encode()


def interleave(channel, packet):
    return struct.pack("!cBH", b"$", channel, len(packet)) + packet


def split(unit):
    """Returns the RTP payloads of an H.264 NAL unit (RFC 6184)."""
    if len(unit) <= _PAYLOAD_BYTES:
        return [unit]
    starts = range(1, len(unit), _PAYLOAD_BYTES)
    return [
        bytes([unit[0] & 0xE0 | _FRAGMENT])
        + bytes([(start == starts[0]) << 7 | (start == starts[-1]) << 6 | unit_type(unit)])
        + unit[start : start + _PAYLOAD_BYTES]
        for start in starts
    ]


def split_h265(unit):
    """The same for H.265 (RFC 7798)."""
    if len(unit) <= _PAYLOAD_BYTES:
        return [unit]
    starts = range(2, len(unit), _PAYLOAD_BYTES)
    return [
        bytes([_H265_FRAGMENT << 1, unit[1]])
        + bytes([(start == starts[0]) << 7 | (start == starts[-1]) << 6 | unit[0] >> 1])
        + unit[start : start + _PAYLOAD_BYTES]
        for start in starts
    ]


def join(payloads):
    """Returns the NAL units in a frame's RTP payloads."""
    units = []
    for payload in payloads:
        if unit_type(payload) == _AGGREGATE:
            rest = payload[1:]
            while rest:
                stop = 2 + int.from_bytes(rest[:2], "big")
                units.append([rest[2:stop]])
                rest = rest[stop:]
        elif unit_type(payload) != _FRAGMENT:
            units.append([payload])
        elif payload[1] & 0x80:
            units.append([bytes([payload[0] & 0xE0 | payload[1] & 31]), payload[2:]])
        elif units:
            units[-1].append(payload[2:])
    return [b"".join(parts) for parts in units]
