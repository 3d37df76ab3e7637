/* Runs a fuzz target without libFuzzer, over the files that it is given. */
#include <stdio.h>

#include "tests/fuzz/harness.h"

int main(int argc, char **argv)
{
	REQUIRE(argc > 1);
	for (int i = 1; i < argc; i++) {
		struct offpack_arena arena = {0};
		const struct offpack_file *file = NULL;
		FILE *stream = fopen(argv[i], "rb");
		fprintf(stderr, "%s\n", argv[i]);
		REQUIRE(stream && !offpack_file_from_fd(fileno(stream), argv[i], &arena, &file, &fuzz_error));
		fclose(stream);
		LLVMFuzzerTestOneInput(file->bytes.data, file->bytes.size);
		offpack_arena_free(&arena);
	}
	return 0;
}
