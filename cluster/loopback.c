/* Preloaded into Hadoop's processes, so that a socket bound to every address is bound to 127.0.0.1 instead.
 * The shuffle service and each job's application master have 0.0.0.0 written into their code. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netinet/in.h>

int bind(int socket, const struct sockaddr *address, socklen_t length) {
    int (*libc_bind)(int, const struct sockaddr *, socklen_t) = dlsym(RTLD_NEXT, "bind");
    if (address->sa_family != AF_INET)
        return libc_bind(socket, address, length);

    struct sockaddr_in local = *(const struct sockaddr_in *)address;
    if (local.sin_addr.s_addr == htonl(INADDR_ANY))
        local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return libc_bind(socket, (const struct sockaddr *)&local, sizeof local);
}
