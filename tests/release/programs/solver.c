/* A rank of a parallel job. It calls step() 100 times more than the rank before it, and then the
 * ranks call in_turn() one after another. With the argument "hang" it never ends.
 * Without WITH_MPI it is a task of Slurm, and waits for no other. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static volatile int sink;

__attribute__((noipa)) void step(void)
{
    sink++;
}

__attribute__((noipa)) void in_turn(void)
{
    usleep(2000);
    sink++;
}

int main(int count, char **words)
{
    int rank, size;

#ifdef WITH_MPI
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#else
    rank = (int)strtol(getenv("SLURM_PROCID") ?: "0", NULL, 10);
    size = (int)strtol(getenv("SLURM_NTASKS") ?: "1", NULL, 10);
#endif
    for (int i = 0; i < 100 * (rank + 1); i++)
        step();
    for (int turn = 0; turn < size; turn++) {
        if (turn == rank)
            in_turn();
#ifdef WITH_MPI
        MPI_Barrier(MPI_COMM_WORLD);
#endif
    }
    printf("rank %d of %d\n", rank, size);
    fflush(stdout);
    while (count > 1 && *words[1] == 'h')
        pause();
#ifdef WITH_MPI
    /* Over TCP, MPICH 4.0 can hang if one rank finalises while another is still in the barrier. */
    usleep(300000);
    MPI_Finalize();
#endif
    return 0;
}
