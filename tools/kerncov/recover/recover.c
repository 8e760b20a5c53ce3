// SPDX-License-Identifier: GPL-2.0
/* Turn the entries of a dead kernel's map into what its snapshot would have been. */
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"
#include "recover/profile.h"
#include "recover/recover.h"
#include "recover/units.h"

static void recover_item(struct captures *all, struct found_units *units,
			 const struct found_map *map, __u64 address, struct map_item *item)
{
	const char *problem = map_read_parts(map, address, item);
	const char *name = item->parts[MAP_NAME].data, *id = item->parts[MAP_ID].data;
	struct seen_binary *binary = NULL;
	char *what __scoped = NULL;

	if (id && (*id || item->head.kind == MAP_PROFRAW) && !id[strspn(id, "0123456789abcdef")])
		binary = captures_binary(all, id, name);
	if (!problem && !binary)
		problem = "has no build ID";
	if (!problem)
		problem = item->head.kind == MAP_GCOV ? recover_unit(units, item, binary->id) :
							recover_profile(all, item, binary->id);

	if (item->head.kind == MAP_GCOV && item->parts[MAP_LINK].data)
		what = path_suffix(item->parts[MAP_LINK].data, ".gcda");
	else
		what = name ? format("data of %s", name) : xstrdup("an entry of the map");
	if (problem)
		notice("%s is left out: it %s", what, problem);
	else if (item->head.state == MAP_MOVING)
		notice("%s may lack one counter: its module was being unloaded", what);
	if (problem && binary)
		binary->lost++;
	all->partial |= problem || item->head.state == MAP_MOVING;
}

/* The runtime numbers its windows from 1, as they end. */

/* A boot that gave no capture has drawn no ID, but its map has a random number too. */
static char *boot_of(const struct kerncov_map_anchor *anchor)
{
	char *id __scoped = hex(anchor->facts.boot, sizeof(anchor->facts.boot));

	if (!id[strspn(id, "0")])
		return format("map-%016llx", anchor->nonce);
	return format("%.8s-%.4s-%.4s-%.4s-%s", id, id + 8, id + 12, id + 16, id + 20);
}

static void describe(struct captures *all, const struct kerncov_map_anchor *anchor,
		     const char *window)
{
	const struct kerncov_facts *facts = &anchor->facts;
	char *generation __scoped = format("%llu", facts->generation);
	char *boot __scoped = boot_of(anchor);

	vec_add(&all->runs, run_copy(&all->arena, &(struct run){ boot, generation, window }));
	vec_add(&all->releases, format("%.*s", (int)sizeof(facts->release), facts->release));
	if (facts->partial)
		notice("the runtime had dropped some data; the kernel's log says which and why");
	all->partial |= !!facts->partial;
	all->recovered = true;
	all->nr_runs = 1;
}

static void follow(struct captures *all, const struct found_map *map, const struct baseline *since)
{
	struct found_units units = {};
	__u64 serial = ~0ULL;

	/* Serials fall along the chain, so it cannot loop. */
	for (__u64 address = map->anchor.first; address != map->anchor.self;) {
		struct map_item item;

		if (!map_read_head(map, address, &item) || item.head.serial >= serial) {
			notice("the rest of the map is left out: it has been overwritten, or is not in the dump");
			all->partial = true;
			break;
		}
		item.before = since ? baseline_item(since, map, item.head.serial) : NULL;
		recover_item(all, &units, map, address, &item);
		map_item_free(&item);
		serial = item.head.serial;
		address = item.head.next;
	}
	hand_over_units(&units, all);
}

/* As recover(), but only what ran after @since was taken, unless that is NULL. */
const char *recover_since(struct captures *all, const char *path, const struct baseline *since)
{
	struct found_map map;
	struct dump dump;
	const char *problem = dump_open(&dump, path) ?: map_find(&map, &dump);

	if (!problem && since && !since->whole)
		problem = "could not be read when the test began";
	if (!problem) {
		describe(all, &map.anchor, since ? LAST_WINDOW : NULL);
		follow(all, &map, since);
		if (!all->units.len && !all->profiles.len)
			problem = all->partial ? "has a map, but no data that is whole" :
						 "has a map, but no measured code had been loaded";
	}
	dump_close(&dump);
	return problem;
}

/* Fill the empty @all from the dump @path. Return NULL, or why that gives nothing. */
const char *recover(struct captures *all, const char *path)
{
	return recover_since(all, path, NULL);
}

/* Write what recover() gave to @out, and close that. @test may be NULL. */
int save_recovered(struct captures *all, const char *test, struct output *out)
{
	struct blob blob;

	if (test)
		captures_name_test(all, test);
	blob = captures_encode(all, NULL);
	fwrite(blob.data, 1, blob.size, out->file);
	free(blob.data);
	return output_close(out);
}
