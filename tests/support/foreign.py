"""Other tools' containers, assembled from their layouts without offpack's writers."""
import hashlib
import os
import struct
import zlib

BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
FATBIN_PTX, FATBIN_CUBIN, FATBIN_LTO = 1, 2, 8


def pad(data, alignment):
    return data + bytes(-len(data) % alignment)


def elf(machine, body=b""):
    """The header of an ELF file with no sections, then `body`."""
    return pad((b"\x7fELF\2\1\1\0\x08".ljust(16, b"\0") + struct.pack("<HHI", 3, machine, 1)).ljust(64, b"\0") + body, 8)


def bundle(entries, alignment=1):
    """A binary clang bundle. `entries` maps IDs, as text or bytes, to images."""
    entries = {os.fsencode(name): image for name, image in entries.items()}
    body = bytes(32 + sum(24 + len(name) for name in entries))
    table = BUNDLE_MAGIC + struct.pack("<Q", len(entries))
    for name, image in entries.items():
        body = pad(body, alignment)
        table += struct.pack("<3Q", len(body), len(image), len(name)) + name
        body += image
    return table + body[len(table):]


def hip_entries(images):
    """Entries for bundle(), from a dictionary of processors."""
    return {f"hipv4-amdgcn-amd-amdhsa--{processor}": image for processor, image in images.items()}


def hip_bundle(processor, image):
    return bundle(hip_entries({processor: image}))


def text_bundle(entries, comment):
    return b"".join(b"\n%s %s__START__ %s\n%s\n%s %s__END__ %s\n" % (
        comment, BUNDLE_MAGIC, name.encode(), text, comment, BUNDLE_MAGIC, name.encode()) for name, text in entries.items())


def ccob(plain, version, level=6):
    stream = zlib.compress(plain, level)
    sizes = {1: struct.pack("<I", len(plain)), 2: struct.pack("<II", 24 + len(stream), len(plain))}.get(
        version, struct.pack("<QQ", 32 + len(stream), len(plain)))
    return b"CCOB" + struct.pack("<HH", version, 0) + sizes + hashlib.md5(plain).digest()[:8] + stream


def offload_binary(entries, version=1):
    """Each entry is (image kind, offload kind, strings, bytes). No string is shared."""
    pair_size = 16 if version == 1 else 24
    pairs_at = 32 + 40 * len(entries)
    records, pairs = b"", b""
    body = bytes(pairs_at + pair_size * sum(len(entry[2]) for entry in entries))
    for image_kind, offload_kind, strings, image in entries:
        first_pair = pairs_at + len(pairs)
        for key, value in strings.items():
            pairs += struct.pack("<3Q", len(body), len(body) + len(key) + 1, len(value))[:pair_size]
            body += f"{key}\0{value}\0".encode()
        body = pad(body, 8)
        records += struct.pack("<HHI4Q", image_kind, offload_kind, 0, first_pair, len(strings), len(body), len(image))
        body = pad(body + image, 8)
    head = b"\x10\xff\x10\xad" + struct.pack("<I3Q", version, len(body), 32, 40 if version == 1 else len(entries))
    head += records + pairs
    return head + body[len(head):]


def lz4_literals(data):
    """An LZ4 block that holds 15 or more bytes as they are."""
    return b"\xf0" + b"\xff" * ((len(data) - 15) // 255) + bytes([(len(data) - 15) % 255]) + data


def fatbin_entry(kind, sm, image, flags=0x11, lz4=False, key=0):
    tail = b"" if kind == FATBIN_CUBIN else struct.pack("<II8x", 72, 0)
    image += b"\0" * (kind == FATBIN_PTX)
    stored = lz4_literals(image) if lz4 else image
    minor, major = (8, 1) if kind == FATBIN_CUBIN else (0, 8)
    return struct.pack("<HHIQIIHHIIIQQQ", kind, 0x101, 64 + len(tail), len(pad(stored, 8)), lz4 * len(stored),
                       64 * bool(tail), minor, major, sm, 0, 0, flags | lz4 * 0x2000, key,
                       lz4 * len(image)) + tail + pad(stored, 8)


def fatbin(*entries):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, sum(map(len, entries))) + b"".join(entries)
