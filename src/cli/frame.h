/* The parts of the driver that main.c puts around a command. */
#ifndef CELLWISE_CLI_FRAME_H
#define CELLWISE_CLI_FRAME_H

#include "cli/command.h"

/* Fills `call` and the command's settings from the words after the program's name. With --help it
 * prints the help, and sets `*helped`. */
cw_status cli_parse(const cli_command *command, int count, char **words, cli_call *call,
                    bool *helped);

/* Prints the report, and saves it to `path` unless that is NULL. */
cw_status cli_print_report(const cli_call *call, const char *path);

#endif
