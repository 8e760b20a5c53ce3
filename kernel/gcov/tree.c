// SPDX-License-Identifier: GPL-2.0
/* The tree of names under gcov/: an index by path, and its entries in debugfs. */
#include <linux/debugfs.h>
#include <linux/jhash.h>
#include <linux/slab.h>

#include "gcov.h"

#define DATA_SUFFIX	".gcda"
#define NOTES_SUFFIX	".gcno"
#define SUFFIX_LEN	(sizeof(DATA_SUFFIX) - 1)

static struct rb_root index;	/* protected by kerncov_lock */
static struct dentry *root;	/* constant after start-up */

struct path_key {
	const char *path;
	size_t len;
	unsigned int hash;
};

static struct path_key make_key(const char *path, size_t len)
{
	return (struct path_key){ path, len, jhash(path, len, 0) };
}

/* Order by hash first: paths share long prefixes. */
static int compare(const void *ptr, const struct rb_node *rb)
{
	const struct gcov_node *node = rb_entry(rb, struct gcov_node, rb);
	const struct path_key *key = ptr;

	if (key->hash != node->hash)
		return key->hash < node->hash ? -1 : 1;
	return strncmp(key->path, node->path, key->len) ?: -(node->path[key->len] != '\0');
}

static bool less(struct rb_node *a, const struct rb_node *b)
{
	const struct gcov_node *node = rb_entry(a, struct gcov_node, rb);
	const struct gcov_node *other = rb_entry(b, struct gcov_node, rb);

	if (node->hash != other->hash)
		return node->hash < other->hash;
	return strcmp(node->path, other->path) < 0;
}

static struct gcov_node *find(const char *path, size_t len)
{
	struct path_key key = make_key(path, len);

	return rb_entry_safe(rb_find(&key, &index, compare), struct gcov_node, rb);
}

/*
 * Write @name to @out without ".", ".." or repeated and leading slashes. ".."
 * stops at the top. Return the length, or 0 if a part is too long.
 */
static size_t normalise(char *out, const char *name)
{
	size_t len = 0;

	while (*name) {
		size_t part = strchrnul(name, '/') - name;

		if (part > NAME_MAX)
			return 0;
		if (part == 2 && name[0] == '.' && name[1] == '.') {
			while (len && out[--len] != '/')
				;
		} else if (part > 1 || (part && name[0] != '.')) {
			if (len)
				out[len++] = '/';
			memcpy(out + len, name, part);
			len += part;
		}
		name += part + (name[part] == '/');
	}
	out[len] = '\0';
	return len;
}

static size_t node_bytes(const struct gcov_node *node)
{
	return struct_size(node, path, strlen(node->path) + 1);
}

/* Return @start and then @name with .gcno for .gcda, valid until the next call. */
const char *kerncov_gcov_notes_name(const char *start, const char *name)
{
	static char notes[PATH_MAX];	/* protected by kerncov_lock */
	size_t start_len = strlen(start), stem_len = strlen(name) - SUFFIX_LEN;

	lockdep_assert_held(&kerncov_lock);

	memcpy(notes, start, start_len);
	memcpy(notes + start_len, name, stem_len);
	memcpy(notes + start_len + stem_len, NOTES_SUFFIX, sizeof(NOTES_SUFFIX));
	return notes;
}

/* Create a folder's entry, or with the compiler's @name for it, a file's two. */
static int publish(struct gcov_node *node, const char *name)
{
	struct dentry *dir = node->parent ? node->parent->dentry : root;
	const char *base = kbasename(node->path);
	char link[NAME_MAX + 1];

	if (!name) {
		node->dentry = debugfs_create_dir(base, dir);
		return PTR_ERR_OR_ZERO(node->dentry);
	}

	strscpy(link, kerncov_gcov_notes_name("", base), sizeof(link));
	/* Keep ".." in the target, as it may follow a link. A relative name has no known base. */
	name = *name == '/' ? name + 1 : node->path;
	node->link = debugfs_create_symlink(link, dir, kerncov_gcov_notes_name("/", name));
	if (IS_ERR(node->link))
		return PTR_ERR(node->link);
	node->notes = d_inode(node->link)->i_link;
	node->dentry = debugfs_create_file_unsafe(base, 0600, dir, node, &kerncov_gcov_data_fops);
	if (IS_ERR(node->dentry))
		debugfs_remove(node->link);
	return PTR_ERR_OR_ZERO(node->dentry);
}

static void free_node(struct kref *ref)
{
	kfree(container_of(ref, struct gcov_node, ref));
}

void kerncov_node_put(struct gcov_node *node)
{
	kref_put(&node->ref, free_node);
}

/* Remove @node if it is empty, and then each folder that this empties. */
static void prune(struct gcov_node *node)
{
	lockdep_assert_held(&kerncov_lock);
	lockdep_assert_not_held(&kerncov_data_lock);

	while (node && !node->children && list_empty(&node->units)) {
		struct gcov_node *parent = node->parent;

		debugfs_remove(node->dentry);
		debugfs_remove(node->link);
		node->dentry = NULL;
		rb_erase(&node->rb, &index);
		kerncov_gcov_totals.bytes -= node_bytes(node);
		kerncov_node_put(node);
		if (parent)
			parent->children--;
		node = parent;
	}
}

/* On failure this also prunes @parent. */
static struct gcov_node *add_node(struct gcov_node *parent, const char *path, size_t len,
				  const char *name)
{
	struct gcov_node *node = kzalloc(struct_size(node, path, len + 1), GFP_KERNEL);
	int err = -ENOMEM;

	if (node) {
		kref_init(&node->ref);
		INIT_LIST_HEAD(&node->units);
		node->parent = parent;
		node->hash = make_key(path, len).hash;
		memcpy(node->path, path, len);
		err = publish(node, name);
	}
	if (err) {
		kfree(node);
		prune(parent);
		return ERR_PTR(err);
	}

	rb_add(&node->rb, &index, less);
	kerncov_gcov_totals.bytes += node_bytes(node);
	if (parent)
		parent->children++;
	return node;
}

static struct gcov_node *add_file(const char *path, size_t len, const char *name)
{
	struct gcov_node *node = NULL;
	size_t at = len;

	/* Find the deepest folder that exists, which is nearly always the last. */
	while (!node && --at) {
		if (path[at] == '/')
			node = find(path, at);
	}
	if (node && node->link)
		return ERR_PTR(-EEXIST);

	while (++at < len) {
		if (path[at] != '/')
			continue;
		node = add_node(node, path, at, NULL);
		if (IS_ERR(node))
			return node;
	}
	return add_node(node, path, len, name);
}

/**
 * kerncov_node_get() - find or create the node of a .gcda file
 * @name: as the compiler gave it
 *
 * The caller adds a unit to a new node, or not, and calls kerncov_node_changed().
 *
 * Return: the node, or an error as for kerncov_unit_add().
 */
struct gcov_node *kerncov_node_get(const char *name)
{
	static char path[PATH_MAX];	/* protected by kerncov_lock */
	size_t len = strnlen(name, PATH_MAX);
	struct gcov_node *node;

	lockdep_assert_held(&kerncov_lock);
	lockdep_assert_not_held(&kerncov_data_lock);

	if (len >= PATH_MAX - 1 || len < SUFFIX_LEN || strcmp(name + len - SUFFIX_LEN, DATA_SUFFIX))
		return ERR_PTR(-EINVAL);
	len = normalise(path, name);
	if (!len)
		return ERR_PTR(-EINVAL);

	node = find(path, len);
	if (!node)
		return add_file(path, len, name);
	return node->link ? node : ERR_PTR(-EEXIST);
}

/* Bring sizes up to date after the node's units have changed, or remove it if it has none. */
void kerncov_node_changed(struct gcov_node *node)
{
	const struct gcov_unit *newest = gcov_newest(node);

	lockdep_assert_held(&kerncov_lock);

	kerncov_node_measure(node);
	if (newest)
		i_size_write(d_inode(node->dentry), kerncov_gcda_size(newest->table));
	else
		prune(node);
}

int kerncov_gcov_tree_init(void)
{
	struct dentry *reset;

	root = debugfs_create_dir("gcov", NULL);
	reset = debugfs_create_file_unsafe("reset", 0600, root, NULL, &kerncov_gcov_reset_fops);
	if (IS_ERR(reset))
		debugfs_remove(root);
	return PTR_ERR_OR_ZERO(reset);
}

void kerncov_gcov_tree_exit(void)
{
	debugfs_remove(root);
}
