// SPDX-License-Identifier: GPL-2.0
/* Builds and walks trees for ever, with templates, virtual calls and exceptions. */
#include <cstdlib>
#include <map>

namespace {

struct node {
	virtual ~node() = default;
	virtual long value() const = 0;
};

struct constant : node {
	long number = rand() % 50;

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

int main()
{
	for (;;) {
		table root(3);

		try {
			srand(rand() + root.value());
		} catch (long) {
		}
	}
}
