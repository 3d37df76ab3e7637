/* --device and the options that describe it, for `select` and `prune`. */
#ifndef OFFPACK_CLI_DEVICE_H
#define OFFPACK_CLI_DEVICE_H

#include "tools/cli/cli.h"

/* Above any command's own options. */
enum { CLI_DEVICE = 100, CLI_ASPECTS, CLI_SUB_GROUP_SIZES, CLI_MAX_WORK_GROUP_SIZE };

/* Rows for a command's table of options. */
/* clang-format off */
#define CLI_DEVICE_OPTIONS                                                                                  \
	{CLI_DEVICE, 0, "device", "SPEC", "a device, such as sm_90, gfx90a:xnack- or spir64; repeatable"},  \
	{CLI_ASPECTS, 0, "aspects", "A,B", "all the aspects of the device before it; may be empty"},        \
	{CLI_SUB_GROUP_SIZES, 0, "sub-group-sizes", "A,B", "all its sub-group sizes"},                      \
	{CLI_MAX_WORK_GROUP_SIZE, 0, "max-work-group-size", "N", "its largest work-group, in work-items"}
/* clang-format on */

typedef OFFPACK_LIST(struct offpack_query) cli_devices;

/* One query for each --device, with its canonical target. There must be one. Near misses are warned of. */
enum offpack_status cli_read_devices(struct cli *cli, cli_devices *devices, struct offpack_error *err);

#endif
