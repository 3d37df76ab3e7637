"""Small containers and archives, built without offpack's writers."""
import struct


def clang_bundle(*entries):
    """A binary clang offload bundle of (ID, payload) pairs, both in bytes."""
    header = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries))
    offset = len(header) + sum(24 + len(name) for name, _ in entries)
    for name, payload in entries:
        header += struct.pack("<QQQ", offset, len(payload), len(name)) + name
        offset += len(payload)
    return header + b"".join(payload for _, payload in entries)


def archive(*members):
    """An archive of (name, content) pairs. A name is any bytes, 16 at most."""
    return b"!<arch>\n" + b"".join(
        name.ljust(16) + b"0           0     0     644     %-10d`\n" % len(content) + content + b"\n" * (len(content) % 2)
        for name, content in members)


def flip(data, part):
    """The data with one bit changed in the middle of `part`."""
    at = data.index(part) + len(part) // 2
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]
