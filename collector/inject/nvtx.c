#include "collector/inject/nvtx.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "collector/inject/guard.h"
#include "support/index.h"

/* A range that is named after its iteration would give every launch an entry of its own. */
enum { MOST_PATHS = 1024, LONGEST_PATH = 512, MOST_OPEN = 1024 };

/* What NVTX fixes of its binary interface. Toolkits often come without its headers. */
enum { CALLBACK_TABLES = 1, CORE = 1, DOMAINS = 5 };
enum { MESSAGE_ASCII = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };

typedef void (*any_function)(void);

struct callback_tables {
    size_t size;
    int (*get)(int module, any_function ***slots, unsigned *count);
};

struct event {
    uint16_t version, size;
    uint32_t category;
    int32_t color_type;
    uint32_t color;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

/* A pushed range belongs to its thread. A started one, with thread 0, covers them all. */
struct range {
    uint64_t id, thread;
    const void *domain;
    char *name;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct range *ranges;
static size_t range_count;
static struct km_index paths, strings;
static _Atomic uint64_t changes, threads;

static _Thread_local struct {
    uint64_t thread, changes;
    unsigned path;
    volatile bool locking;
} own;

static void hold(void)
{
    own.locking = true;
    km_lock(&lock);
}

static void release(void)
{
    km_unlock(&lock);
    own.locking = false;
}

bool km_nvtx_is_interrupted(void)
{
    return own.locking;
}

static uint64_t this_thread(void)
{
    if (!own.thread)
        own.thread = ++threads;
    return own.thread;
}

static char *name_of(const struct event *event)
{
    const int type = event && event->message ? event->message_type : 0;
    if (type == MESSAGE_ASCII || type == MESSAGE_REGISTERED)
        return km_format("%.*s", LONGEST_PATH - 1, (const char *)event->message);
    if (type != MESSAGE_WIDE)
        return km_format("unnamed");
    const wchar_t *wide = event->message;
    const size_t length = wcsnlen(wide, LONGEST_PATH - 1);
    char *name = km_alloc(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        name[i] = (char)((unsigned)wide[i] < 0x80 ? wide[i] : L'?');
    return name;
}

static int depth_in(const void *domain)
{
    int depth = 0;
    for (size_t i = 0; i < range_count; i++)
        depth += ranges[i].thread == this_thread() && ranges[i].domain == domain;
    return depth;
}

static void close_range(size_t at)
{
    free(ranges[at].name);
    memmove(&ranges[at], &ranges[at + 1], (--range_count - at) * sizeof *ranges);
    changes++;
}

static void add_range(uint64_t id, uint64_t thread, const void *domain, const struct event *event)
{
    if (range_count == MOST_OPEN) /* the program never closes them */
        close_range(0);
    const struct range range = {id, thread, domain, name_of(event)};
    *KM_APPEND(ranges, range_count) = range;
}

static uint64_t open_range(uint64_t thread, const void *domain, const struct event *event)
{
    const uint64_t id = ++changes;
    KM_GUARDED(add_range(id, thread, domain, event));
    return id;
}

static int domain_push(const void *domain, const struct event *event)
{
    hold();
    const int depth = depth_in(domain);
    open_range(this_thread(), domain, event);
    release();
    return depth;
}

static int domain_pop(const void *domain)
{
    hold();
    const int depth = depth_in(domain) - 1;
    for (size_t i = range_count; i-- > 0;) {
        if (ranges[i].thread == this_thread() && ranges[i].domain == domain) {
            close_range(i);
            break;
        }
    }
    release();
    return depth;
}

static uint64_t domain_start(const void *domain, const struct event *event)
{
    hold();
    const uint64_t id = open_range(0, domain, event);
    release();
    return id;
}

static void end(uint64_t id)
{
    hold();
    for (size_t i = range_count; i-- > 0;) {
        if (ranges[i].id == id) {
            close_range(i);
            break;
        }
    }
    release();
}

/* The handle of a domain or a registered string is our one copy of its text. */
static const char *create_domain(const char *text)
{
    hold();
    const char *volatile copy = "";
    if (text)
        KM_GUARDED(copy = km_index_key(&strings, km_index_add(&strings, text, strlen(text))));
    release();
    return copy;
}

static const char *register_string(const void *domain, const char *text)
{
    (void)domain;
    return create_domain(text);
}

static void domain_end(const void *domain, uint64_t id)
{
    (void)domain;
    end(id);
}

static int push(const struct event *event)
{
    return domain_push(NULL, event);
}

static int push_ascii(const char *text)
{
    return push(&(struct event){.message_type = MESSAGE_ASCII, .message = text});
}

static int push_wide(const wchar_t *text)
{
    return push(&(struct event){.message_type = MESSAGE_WIDE, .message = text});
}

static int pop(void)
{
    return domain_pop(NULL);
}

static uint64_t start(const struct event *event)
{
    return domain_start(NULL, event);
}

static uint64_t start_ascii(const char *text)
{
    return start(&(struct event){.message_type = MESSAGE_ASCII, .message = text});
}

static const struct {
    int module;
    unsigned slot;
    any_function function;
} handlers[] = {
    {CORE, 4, (any_function)start},
    {CORE, 5, (any_function)start_ascii},
    {CORE, 7, (any_function)end},
    {CORE, 8, (any_function)push},
    {CORE, 9, (any_function)push_ascii},
    {CORE, 10, (any_function)push_wide},
    {CORE, 11, (any_function)pop},
    {DOMAINS, 2, (any_function)domain_start},
    {DOMAINS, 3, (any_function)domain_end},
    {DOMAINS, 4, (any_function)domain_push},
    {DOMAINS, 5, (any_function)domain_pop},
    {DOMAINS, 10, (any_function)register_string},
    {DOMAINS, 12, (any_function)create_domain},
};

static void guard_forks(void)
{
    pthread_atfork(hold, release, release);
}

void km_nvtx_guard_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
}

/* Each library that uses NVTX calls this once, with tables of its own. */
KM_API int InitializeInjectionNvtx2(const void *(*get_export)(uint32_t id));

int InitializeInjectionNvtx2(const void *(*get_export)(uint32_t id))
{
    km_nvtx_guard_forks();
    const struct callback_tables *tables = get_export(CALLBACK_TABLES);
    for (size_t i = 0; tables && i < KM_COUNT(handlers); i++) {
        any_function **slots;
        unsigned count;
        if (tables->get(handlers[i].module, &slots, &count) && handlers[i].slot < count)
            *slots[handlers[i].slot] = handlers[i].function;
    }
    return tables != NULL;
}

static unsigned number_path(void)
{
    char path[LONGEST_PATH] = "";
    size_t length = 0;
    for (size_t i = 0; i < range_count && length < sizeof path; i++)
        if (!ranges[i].thread || ranges[i].thread == this_thread())
            length += (size_t)snprintf(path + length, sizeof path - length, "%s%s",
                                       length ? "/" : "", ranges[i].name);
    if (length == 0)
        return 0;
    if (paths.count >= MOST_PATHS && km_index_find(&paths, path, strlen(path)) == KM_NOT_FOUND)
        snprintf(path, sizeof path, "(further ranges)");
    return (unsigned)km_index_add(&paths, path, strlen(path)) + 1;
}

unsigned km_nvtx_range(void)
{
    if (own.changes != changes) {
        hold();
        own.changes = changes;
        own.path = number_path();
        release();
    }
    return own.path;
}

const char *km_nvtx_text(unsigned range)
{
    if (range == 0)
        return "";
    hold();
    const char *text = km_index_key(&paths, range - 1);
    release();
    return text;
}
