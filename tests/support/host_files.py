"""Host files that the tests build without offpack."""
from harness import TestCase

HOST_ID = "host-x86_64-unknown-linux-gnu"


class HostFileTest(TestCase):
    def assemble(self, name, text, *command):
        self.write(f"{name}.s", text + '\n.section .note.GNU-stack,""\n')
        self.sh(*(command or ["as"]), "-o", name, f"{name}.s")
        return name

    def object_with(self, name, sections):
        """An object whose sections, given as "NAME,FLAGS", hold the given bytes."""
        text = ""
        for n, (section, data) in enumerate(sections.items()):
            self.write(f"{name}.{n}", data)
            section, flags = section.rsplit(",", 1)
            text += f'.section "{section}","{flags}"\n.incbin "{name}.{n}"\n'
        return self.assemble(name, text)

    def fields(self, names, *arguments, **options):
        """The named fields of each device image that dump lists."""
        rows = [row for row in self.dump(*arguments, **options) if row["kind"] != "host"]
        return [tuple(row[name] for name in names.split()) if " " in names else row[names] for row in rows]

    def images(self, *arguments):
        """The bytes of each device image, in file order."""
        return [self.offpack("unbundle", *arguments, "--index", index, "-o", "-", text=False).stdout
                for index in self.fields("index", *arguments)]

    def embed(self, host, output, image, target="gfx90a", *options):
        self.write("image", image)
        self.offpack("bundle", "-o", output, "--host", host, "--embed", *options, "image", "--target", target)
        return output

    def host_of(self, name):
        self.offpack("unbundle", name, "--host", "-o", "host.out")
        return self.read("host.out")
