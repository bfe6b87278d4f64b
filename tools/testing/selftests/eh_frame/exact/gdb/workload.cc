// SPDX-License-Identifier: GPL-2.0
/*
 * workload SEED
 *
 * Builds and walks trees for ever, with templates, virtual calls and exceptions.
 * Each round ends with a write().
 */
#include <cstdlib>
#include <map>
#include <unistd.h>

namespace {

struct node {
	virtual ~node() = default;
	virtual long value() const = 0;
};

struct constant : node {
	long number = rand() % 12;

	long value() const override
	{
		if (!number)
			throw number;
		return number;
	}
};

struct table : node {
	std::map<int, node *> children;

	explicit table(int depth)
	{
		for (int i = 0; i < 3; i++) {
			node *child = depth ? static_cast<node *>(new table(depth - 1)) : new constant;

			children.emplace(rand() % 100 * 3 + i, child);
		}
	}

	~table() override
	{
		for (auto &child : children)
			delete child.second;
	}

	long value() const override
	{
		long total = 0;

		for (auto &child : children)
			total += child.first * child.second->value() % 1009;
		return total;
	}
};

}

int main(int argc, char **argv)
{
	srand(strtoul(argv[1], nullptr, 10));
	do {
		table root(2);

		try {
			srand(rand() + root.value());
		} catch (long) {
		}
	} while (write(STDOUT_FILENO, "\n", 1) == 1);
	return 1;
}
