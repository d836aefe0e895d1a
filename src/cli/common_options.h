/* The options of every command that reads or writes matrices. */
#pragma once
#include "cli/cli.h"

/* Adds those that suit the command to its table, from index `first` on. */
void cli_add_common_options(cli_command *command, int first);
/* Fills the fields of `arguments` that they stand for. */
cli_exit cli_parse_common_options(const cli_command *command, int first, cli_arguments *arguments);
