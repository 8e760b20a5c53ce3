# SPDX-License-Identifier: GPL-2.0
#
# Turn the output of "kerncov [COMMAND] --help" into a manual page's reStructuredText.
# The caller sets the variables page, summary and version.

function escaped(text) {
	gsub(/[[:punct:]]/, "\\\\&", text)
	return text
}

function underlined(text, mark,  line) {
	line = text
	gsub(/./, mark, line)
	return "\n" text "\n" line "\n"
}

# Start a part of the page, unless this line goes on with it.
function enter(name, heading) {
	if (part != name)
		print underlined(heading, "=")
	part = name
}

# "-w, --work DIR" as the term of a definition.
function term(text,  words, count, i, mark, all) {
	count = split(text, words, " ")
	for (i = 1; i <= count; i++) {
		mark = i == 1 || words[i] ~ /^-/ ? "**" : "*"
		all = all (i > 1 ? " " : "") mark escaped(words[i]) mark
	}
	return all
}

BEGIN {
	print underlined(page, "#") underlined(escaped(summary), "-")
	print ":Manual section: 1\n:Manual group: kerncov\n:Version: " version
	enter("synopsis", "SYNOPSIS")
}

part == "synopsis" && /./ {
	sub(/^(usage:)? +/, "")
	print "| " escaped($0)
	next
}

!/./ {
	if (part == "synopsis")
		enter("about", "DESCRIPTION")
	else if (part == "list")
		enter("notes", page == "kerncov" ? "OPTIONS" : "NOTES")
	print ""
	next
}

# Two spaces end an option, or a command's name.
part != "notes" && (page == "kerncov" ? /^  [a-z]/ : /^  (-., |    )--/) {
	enter("list", page == "kerncov" ? "COMMANDS" : "OPTIONS")
	sub(/^ +/, "")
	end = index($0 "  ", "  ")
	print "\n" term(substr($0, 1, end - 1))
	$0 = substr($0, end)
}

part == "list" {
	if (sub(/^ +/, ""))
		print "  " escaped($0)
	next
}

# An indented line is an example or a row of a table, and keeps its spaces.
{
	if (indented != /^ /)
		print indented ? "" : "\n::\n"
	indented = /^ /
	print indented ? $0 : escaped($0)
}
