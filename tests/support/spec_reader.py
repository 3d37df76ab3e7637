"""A reader of native containers that follows SPEC.md and shares nothing with liboffpack."""
import struct
import zlib

from c_libraries import xxh3_64, xxh3_128, zstd

IMAGES, SETS, PROPERTIES, KERNELS, SLOTS, NUMBERS, HEAP = range(7)


class Damaged(Exception):
    pass


class TooNew(Exception):
    pass


def require(condition, verdict=Damaged):
    if not condition:
        raise verdict


def cut(data, offset, size):
    require(offset + size <= len(data))
    return data[offset:offset + size]


class Container:
    def __init__(self, data):
        require(data[:8] == b"\x89OFPK\r\n\x1a")
        version, required, self.size, index_size, index_sum, header_sum = struct.unpack("<8xII8xQQQ8xQ", cut(data, 0, 64))
        require(header_sum == xxh3_64(data[:56]))
        self.data = cut(data, 0, self.size)
        require(version == 1 and not required, TooNew)
        index = cut(self.data, 64, index_size)
        require(index_sum == xxh3_64(index))
        self.tables = []
        for offset, count, size in struct.iter_unpack("<III", cut(index, 12, 7 * 12)):
            table = cut(index, offset, count * size)
            self.tables.append([table[n * size:(n + 1) * size] for n in range(count)] if size > 1 else table)
        self.unlisted = self.numbers(index, 4)
        self.images = [self.image(record) for record in self.tables[IMAGES]]

    def range(self, table, record, at):
        return cut(self.tables[table], *struct.unpack_from("<II", record, at))

    def numbers(self, record, at):
        return [int.from_bytes(number, "little") for number in self.range(NUMBERS, record, at)]

    def blob(self, record, at=0):
        offset, = struct.unpack_from("<I", record, at)
        length, = struct.unpack("<I", cut(self.tables[HEAP], offset, 4))
        require(cut(self.tables[HEAP], offset + 4 + length, 1) == b"\0")
        return cut(self.tables[HEAP], offset + 4, length)

    def text(self, record, at=0):
        return self.blob(record, at).split(b"\0")[0].decode()

    def image(self, record):
        offset, stored_size, size, digest, codec, base, flags = struct.unpack_from("<QQQ16sIII", record)
        kernels = [self.text(cut(self.tables[KERNELS], number, 1)[0]) for number in self.numbers(record, 68)]
        return dict(
            offset=offset, stored_size=stored_size, size=size, hash=digest, codec=codec, base=base,
            kind=self.text(record, 52), type=self.text(record, 56), target=self.text(record, 60),
            kernels=kernels if flags & 1 else None,
            requires=[self.text(number) for number in self.range(NUMBERS, record, 76)],
            sets={self.text(each): {self.text(pair): (pair[4], self.blob(pair, 8)) for pair in self.range(PROPERTIES, each, 4)}
                  for each in self.range(SETS, record, 84)},
            sub_group_size=struct.unpack_from("<I", record, 92)[0], work_group_size=struct.unpack_from("<3Q", record, 96))

    def images_of(self, name):
        slots = self.tables[SLOTS]
        for step in range(len(slots)):
            slot = int.from_bytes(slots[(xxh3_64(name.encode()) + step) % len(slots)], "little")
            if not slot:
                break
            if self.text(self.tables[KERNELS][slot - 1]) == name:
                return self.numbers(self.tables[KERNELS][slot - 1], 4)
        return []

    def load(self, number):
        image = self.images[number]
        plain = cut(self.data, image["offset"], image["stored_size"])
        require(image["codec"] <= 2, TooNew)
        require(not image["base"] or not self.images[image["base"] - 1]["base"])
        if image["codec"] == 0:
            require(image["offset"] % 64 == 0 and cut(self.data, image["offset"] + len(plain), 1) == b"\0")
        elif image["codec"] == 1:
            plain = zstd("D", plain, image["size"], self.load(image["base"] - 1) if image["base"] else b"")
        else:
            plain = zlib.decompress(plain)
        require(plain is not None and len(plain) == image["size"] and xxh3_128(plain) == image["hash"])
        return plain


def containers(data):
    while data := data.lstrip(b"\0"):
        container = Container(data)
        yield container
        data = data[container.size:]
