package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// addBuiltInCommands adds cobra's help and completion, which by themselves answer
// a word that they do not know with their usage and success.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Args = func(_ *cobra.Command, topic []string) error {
				found, rest, err := root.Find(topic)
				if err == nil && len(rest) > 0 {
					return usagef("unknown command %q for %q", strings.Join(rest, " "), found.CommandPath())
				}
				return err
			}
		case "completion":
			command.Args = cobra.ArbitraryArgs
			command.RunE = func(*cobra.Command, []string) error {
				return usagef("completion needs one of bash, zsh, fish and powershell")
			}
		}
	}
}
