/* Uses its input, its output, threads, a child and a signal around a few transfers. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *unused)
{
    double own[100];
    for (int round = 0; round < 50; round++) {
#pragma acc parallel loop copyout(own)
        for (int i = 0; i < 100; i++) own[i] = i;
    }
    return unused;
}

static void leave(int signal)
{
    _exit(signal == SIGTERM ? 7 : 8);
}

int main(int argc, char **argv)
{
    pthread_t threads[4];
    work(NULL);
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    if (fork() == 0) {
        work(NULL);
        _exit(0);
    }
    wait(NULL);
    signal(SIGTERM, leave);
    for (int i = 1; i < argc; i++) printf("[%s]", argv[i]);
    puts("ready");
    fflush(stdout);
    for (int next; (next = getchar()) != EOF;) putchar(next);
    return 0;
}
