/* Pass one hook to the warm worker without starting Python.
 *
 * The launcher runs this as `native-client PYTHON CLIENT_PY AGENT EVENT FLAG`. It does what
 * client.py does while a worker answers promptly. In every other case it turns into client.py,
 * which is why it needs no error handling of its own. client.py describes the messages.
 */
#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

#define MAX_PAYLOAD (16 << 20)
#define GREETING_MS 250
#define QUICK_MS 1000
#define PRIME 4294967291ULL

extern char **environ;

typedef struct {
    char *data;
    size_t size, room;
} Buffer;

static char **arguments;

static void append(Buffer *buffer, const void *data, size_t size) {
    if (buffer->size + size >= buffer->room) {
        buffer->room = 2 * (buffer->size + size) + 1;
        if (!(buffer->data = realloc(buffer->data, buffer->room))) _exit(0);
    }
    if (size) memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

static void read_all(int file, Buffer *buffer, size_t most) {
    static char chunk[1 << 16];
    ssize_t size;
    while (buffer->size <= most && (size = read(file, chunk, sizeof chunk)) > 0)
        append(buffer, chunk, size);
}

static int write_all(int file, const char *data, size_t size) {
    while (size) {
        ssize_t written = write(file, data, size);
        if (written <= 0) return 0;
        data += written;
        size -= written;
    }
    return 1;
}

/* Become client.py. It gets the payload back if that was read, and the worker if it is slow. */
static void leave_it_to_python(const Buffer *payload, int slow_worker) {
    int ends[2];
    if (payload && pipe(ends) == 0) {
        if (fork() == 0) {
            close(STDOUT_FILENO);
            close(ends[0]);
            write_all(ends[1], payload->data, payload->size);
            _exit(0);
        }
        dup2(ends[0], STDIN_FILENO);
        close(ends[0]);
        close(ends[1]);
    }
    char waiting[32];
    snprintf(waiting, sizeof waiting, "--waiting=%d", slow_worker);
    char *command[] = {
        arguments[1], "-EPS", arguments[2], arguments[3], arguments[4], arguments[5],
        slow_worker < 0 ? NULL : waiting, NULL,
    };
    execv(command[0], command);
    _exit(1);
}

static uint64_t mix(uint64_t hash, uint64_t number) {
    return (hash * 1000003 + number % PRIME) % PRIME;
}

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

/* Find the socket that `address` in client.py names, if its folder is this user's alone. */
static int find_address(struct sockaddr_un *address) {
    const char *namespaces[] = {"/proc/self/ns/mnt", "/proc/self/ns/pid"};
    const char *base = variable_or("XDG_RUNTIME_DIR", variable_or("TMPDIR", "/tmp"));
    char folder[PATH_MAX];
    struct stat client, python, found;
    snprintf(folder, sizeof folder, "%s/jouet-%lu", base, (unsigned long)getuid());
    if (lstat(folder, &found) || found.st_uid != getuid() || (found.st_mode & 0170077) != 0040000)
        return 0;
    if (stat(arguments[1], &python) || stat(arguments[2], &client)) return 0;

    uint64_t hash = mix(mix(0, client.st_ino), python.st_ino);
    hash = mix(hash, client.st_mtim.tv_sec * 1000000000ULL + client.st_mtim.tv_nsec);
    for (const char *letter = arguments[1]; *letter; letter++)
        hash = mix(hash, (unsigned char)*letter);
    for (int each = 0; each < 2; each++)
        if (stat(namespaces[each], &found) == 0) hash = mix(hash, found.st_ino);
    size_t room = sizeof address->sun_path;
    return (size_t)snprintf(address->sun_path, room, "%s/%08x", folder, (unsigned)hash) < room;
}

static int connect_to_worker(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct timeval patience = {.tv_usec = GREETING_MS * 1000};
    int worker = find_address(&address) ? socket(AF_UNIX, SOCK_STREAM, 0) : -1;
    if (worker < 0) return -1;
    setsockopt(worker, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(worker, (struct sockaddr *)&address, sizeof address) == 0) return worker;
    close(worker);
    return -1;
}

static void add_field(Buffer *message, const char *data, size_t size) {
    unsigned char length[] = {size >> 24, size >> 16, size >> 8, size};
    append(message, length, sizeof length);
    append(message, data, size);
}

static void add_words(Buffer *message, char **words) {
    Buffer joined = {0};
    for (char **word = words; *word; word++) {
        if (word != words) append(&joined, "", 1);
        append(&joined, *word, strlen(*word));
    }
    add_field(message, joined.data, joined.size);
}

static int send_request(int worker, const Buffer *payload) {
    Buffer request = {0};
    char folder[PATH_MAX], pid[24];
    if (!getcwd(folder, sizeof folder)) strcpy(folder, "/");
    add_words(&request, arguments + 3);
    add_field(&request, payload->data, payload->size);
    add_field(&request, folder, strlen(folder));
    add_words(&request, environ);
    add_field(&request, pid, snprintf(pid, sizeof pid, "%ld", (long)getpid()));
    return write_all(worker, request.data, request.size) && shutdown(worker, SHUT_WR) == 0;
}

static int speaks_within(int worker, int milliseconds) {
    struct pollfd waited_for = {.fd = worker, .events = POLLIN};
    return poll(&waited_for, 1, milliseconds) > 0;
}

/* Return the field at `*at` and move past it, or NULL if the message ends before it does. */
static char *next_field(const Buffer *message, size_t *at, size_t *size) {
    if (message->size - *at < 4) return NULL;
    unsigned char *length = (unsigned char *)message->data + *at;
    *size = (size_t)length[0] << 24 | length[1] << 16 | length[2] << 8 | length[3];
    if (message->size - *at - 4 < *size) return NULL;
    *at += 4 + *size;
    return (char *)length + 4;
}

static int is_whole(const Buffer *response) {
    size_t at = 0, size;
    while (next_field(response, &at, &size))
        if (size == 0) return 1;
    return 0;
}

static void deliver(const Buffer *response) {
    size_t at = 0, size;
    char *step;
    while ((step = next_field(response, &at, &size)) && size) {
        char *path = step + 1, *data = path + strlen(path) + 1;
        size -= data - step;
        if (*step == 'p') write_all(STDOUT_FILENO, data, size);
        if (*step == 'a') write_all(open(path, O_WRONLY | O_APPEND | O_CREAT, 0600), data, size);
        if (*step == 'r') unlink(path);
    }
}

int main(int count, char **given) {
    if (count != 6) return 2;
    arguments = given;
    signal(SIGPIPE, SIG_IGN);
    int worker = connect_to_worker();
    if (worker < 0) leave_it_to_python(NULL, -1);

    Buffer payload = {0}, response = {0};
    char greeting;
    read_all(STDIN_FILENO, &payload, MAX_PAYLOAD);
    int is_sent = payload.size <= MAX_PAYLOAD && send_request(worker, &payload);
    if (is_sent && speaks_within(worker, GREETING_MS) && read(worker, &greeting, 1) == 1) {
        if (!speaks_within(worker, QUICK_MS)) leave_it_to_python(&payload, worker);
        read_all(worker, &response, SIZE_MAX);
    }
    close(worker);
    if (!is_whole(&response)) leave_it_to_python(&payload, -1);
    deliver(&response);
    return 0;
}
