"""Small archives and damaged files, built without offpack's writers."""


def archive(*members):
    """An archive of (name, content) pairs. A name is any bytes, 16 at most."""
    return b"!<arch>\n" + b"".join(
        name.ljust(16) + b"0           0     0     644     %-10d`\n" % len(content) + content + b"\n" * (len(content) % 2)
        for name, content in members)


def flip(data, part):
    """The data with one bit changed in the middle of `part`."""
    at = data.index(part) + len(part) // 2
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]
