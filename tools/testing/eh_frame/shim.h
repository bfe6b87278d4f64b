/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the unwinder's portable files take from the rest of the kernel. It is
 * included ahead of every file, and the <linux/...> headers are empty.
 */
#ifndef EH_FRAME_SHIM_H
#define EH_FRAME_SHIM_H

#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define U8_MAX			0xff
#define U16_MAX			0xffff
#define S16_MIN		(-32768)
#define S32_MIN			(-S32_MAX - 1)
#define S32_MAX			0x7fffffff
#define U32_MAX			0xffffffffU
#define S64_MAX			0x7fffffffffffffffLL
#define U64_MAX			0xffffffffffffffffULL

/* The fuzzer has small pages, so that short inputs cross them. */
#ifndef PAGE_SHIFT
#define PAGE_SHIFT		12
#endif
#define PAGE_SIZE		BIT(PAGE_SHIFT)
#define PAGE_MASK		(~(PAGE_SIZE - 1))

#ifndef PT_GNU_SFRAME
#define PT_GNU_SFRAME		0x6474e554
#endif

#define ATTRIBUTE(...)		__attribute__((__VA_ARGS__))
#define noinline		ATTRIBUTE(__noinline__)
#define noinline_for_stack	noinline
#define __aligned(n)		ATTRIBUTE(__aligned__(n))
#define __read_mostly
#define fallthrough		ATTRIBUTE(__fallthrough__)
#define __uninitialized
#define unrolled_count(n)	_Pragma("GCC unroll 8")
#define unrolled_full		_Pragma("GCC unroll 8")
#define ____cacheline_aligned	__aligned(64)
#define __user
#define __rcu
#define IS_ENABLED(option)	1
#define CONFIG_UNWIND_USER_ANALYSIS
#define CONFIG_UNWIND_USER_REGISTRY
#define CONFIG_UNWIND_USER_SFRAME
#define likely(x)		__builtin_expect(hinted(x), 1)
#define unlikely(x)		__builtin_expect(hinted(x), 0)
#undef static_assert
#define static_assert(x, ...)	_Static_assert(x, #x)
#define BUILD_BUG()		abort()
#define BUILD_BUG_ON(x)		static_assert(!(x))
#define ARRAY_SIZE(...)		(sizeof(__VA_ARGS__) / sizeof((__VA_ARGS__)[0]))
#define COUNT_ARGS(...)		ARRAY_SIZE((int []){ __VA_ARGS__ })

#define BIT(n)			(0x1UL << (n))
#define BIT_ULL(n)		(0x1ULL << (n))
#define GENMASK_ULL(high, low)	(U64_MAX << (low) & U64_MAX >> (63 - (high)))
#define __ffs64(x)		((unsigned int)__builtin_ctzll(x))
#define fls(x)			fls64((u32)(x))
#define cmp_int(a, b)		({ s64 _l = (a), _r = (b); (_l > _r) - (_l < _r); })
#define round_up(x, to)		({ u64 _to = (to); ((x) + _to - 1) & -_to; })
#define min(a, b)		({ __auto_type _a = (a); __auto_type _b = (b); _a < _b ? _a : _b; })
#define max(a, b)		({ __auto_type _c = (a); __auto_type _d = (b); _c > _d ? _c : _d; })
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define hweight64(x)		__builtin_popcountll(x)
#define rounddown_pow_of_two(x)	BIT(fls64(x) - 1)
#define reciprocal_scale(x, n)	((u32)((u64)(x) * (n) >> 32))
#define container_of(p, type, ...)	((type *)((char *)(p) - offsetof(type, __VA_ARGS__)))
#define GOLDEN_RATIO_64	0x61c8864680b583ebULL
#define clamp(x, low, high)	min(max(x, low), high)
#define array_index_nospec(index, ...)	(index)
#define check_add_overflow	__builtin_add_overflow
#define check_sub_overflow	__builtin_sub_overflow
#define check_mul_overflow	__builtin_mul_overflow
#define hash_32(x, bits)	((u32)(x) * 0x61c88647U >> (32 - (bits)))
#define hash_64(x, bits)	((u32)((u64)(x) * GOLDEN_RATIO_64 >> (64 - (bits))))

static inline int fls64(u64 x)
{
	return x ? 64 - __builtin_clzll(x) : 0;
}

static inline s64 sign_extend64(u64 value, int index)
{
	return (s64)(value << (63 - index)) >> (63 - index);
}

/* The host is little-endian, as all three ABIs are. */
static inline u64 get_le(const void *p, size_t size)
{
	u64 val = 0;

	memcpy(&val, p, size);
	return val;
}

#define get_unaligned(p)	((__typeof__(*(p)))get_le(p, sizeof(*(p))))
#define le16_to_cpu(x)		(x)
#define le32_to_cpu(x)		(x)
#define get_unaligned_le16(p)	((u16)get_le(p, 2))
#define get_unaligned_le32(p)	((u32)get_le(p, 4))
#define get_unaligned_le64(p)	get_le(p, 8)

/* The places at which the race test can switch to its other thread. */
enum preemption { AT_MEMORY, AT_READ, AT_WRITE, AT_HELD_LOCK };

#ifdef THREADS
void task_preempt(enum preemption where);
#else
#define task_preempt(where)	((void)(where))
#endif

#define load_as(p, order)	(task_preempt(AT_READ), __atomic_load_n(p, order))
#define store_as(p, val, order)	(__atomic_store_n(p, val, order), task_preempt(AT_WRITE))
#define READ_ONCE(x)		load_as(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, val)	store_as(&(x), val, __ATOMIC_RELAXED)
/* These two stand for the kernel's barriers, and are no weaker. */
#define smp_load_acquire(p)	load_as(p, __ATOMIC_ACQUIRE)
#define smp_store_release(p, v)	store_as(p, v, __ATOMIC_RELEASE) /* as above */

/* These promise no order, so that the sanitizer sees whatever relies on one. */
#define atomic_t		int
#define atomic_read(p)		load_as(p, __ATOMIC_RELAXED)
#define atomic_set(p, v)	store_as(p, v, __ATOMIC_RELAXED)
#define atomic_add_return(v, p)	__atomic_add_fetch(p, v, __ATOMIC_RELAXED)
#define try_cmpxchg(p, old, v)	\
	__atomic_compare_exchange_n(p, old, v, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

/* The rest is in task.c, which aborts if the kernel's rules are broken. */
struct spinlock {
	bool held;
};

#define DEFINE_SPINLOCK(name)	struct spinlock name
void spin_lock(struct spinlock *lock);
void spin_unlock(struct spinlock *lock);

struct rcu_head {
	struct rcu_head *next;
	void (*free)(void *object);
	void *object;
};

#define rcu_dereference(p)		smp_load_acquire(&(p)) /* no weaker, as above */
#define rcu_dereference_protected(p, ...)	READ_ONCE(p)
#define rcu_assign_pointer(p, v)	smp_store_release(&(p), v) /* as above */
#define rcu_access_pointer(p)		READ_ONCE(p)
#define RCU_INIT_POINTER(p, v)		WRITE_ONCE(p, v)
extern __thread int rcu_depth;
#ifdef OWN_MEMORY
/* The kernel only counts, in the task or on the CPU. */
#define rcu_read_lock()			WRITE_ONCE(rcu_depth, READ_ONCE(rcu_depth) + 1)
#define rcu_read_unlock()		WRITE_ONCE(rcu_depth, READ_ONCE(rcu_depth) - 1)
#else
void rcu_read_lock(void);
void rcu_read_unlock(void);
#endif
void after_grace_period(struct rcu_head *head, void (*free)(void *object), void *object);
#define kvfree_rcu(p, member) \
	({ __auto_type _p = (p); after_grace_period(&_p->rcu, kvfree, _p); })

#define gfp_t			unsigned int
#define GFP_KERNEL		BIT(0)
#define __GFP_NORETRY		BIT(2)
#define __GFP_NOWARN		BIT(3)
void *kvmalloc(size_t size, unsigned int flags);
void *kvmemdup(const void *from, size_t size, unsigned int flags);
void kvfree(void *p);

void sort_nonatomic(void *base, size_t count, size_t size,
		    int (*compare)(const void *, const void *), void *swap);
void cond_resched(void);

struct task_struct {
	struct mm_struct *mm;
};

#define current			(&(struct task_struct){})
bool fatal_signal_pending(const void *unused);

#define can_do_masked_user_access()		false
#define masked_user_access_begin(ptr)		(ptr)
#define user_read_access_begin(ptr, size)	true
#define user_read_access_end()

#ifdef OWN_MEMORY
/* The benchmark unwinds itself. The kernel's count of disables is also in memory. */
extern __thread int pagefaults_disabled;
#define pagefault_disable()	WRITE_ONCE(pagefaults_disabled, READ_ONCE(pagefaults_disabled) + 1)
#define pagefault_enable()	WRITE_ONCE(pagefaults_disabled, READ_ONCE(pagefaults_disabled) - 1)
#define untagged_addr(addr)	(addr)
#define hinted(x)		(!!(x))
#define copy_from_user_nofault(to, from, size)	(!memcpy(to, from, size))
#else
void pagefault_disable(void);
void pagefault_enable(void);
u64 untagged_addr(u64 addr);
long copy_from_user_nofault(void *to, const void *from, size_t size);

/* Nearly every field that is parsed passes a branch hint, so these measure work. */
extern __thread unsigned long hints_passed;

static inline bool hinted(bool condition)
{
	hints_passed++;
	return condition;
}
#endif

#define unsafe_get_user(x, p, label)				\
	do {							\
		__auto_type _p = (p);				\
		u64 _val = 0;					\
								\
		if (copy_from_user_nofault(&_val, _p, sizeof(*_p)))	\
			goto label;				\
		(x) = _val;					\
	} while (0)

#endif /* EH_FRAME_SHIM_H */
