      PROGRAM MAIN
      IMPLICIT NONE
      INTEGER N, I, IT
      PARAMETER (N = 50000)
      DOUBLE PRECISION SOL(N), RHS(N)
      SAVE SOL, RHS
      DO I = 1, N
         SOL(I) = 0.0D0
         RHS(I) = 0.5D0
      END DO
      DO IT = 1, 300
         CALL PUSH(SOL, RHS, N)
!$ACC PARALLEL LOOP PRESENT(SOL, RHS)
         DO I = 1, N
            SOL(I) = SOL(I) + RHS(I)
         END DO
         CALL PULL(SOL, RHS, N)
      END DO
      IF (ANY(SOL .NE. 150.0D0)) STOP 1
      END

      SUBROUTINE PUSH(SOL, RHS, N)
      INTEGER N
      DOUBLE PRECISION SOL(N), RHS(N)
!$ACC ENTER DATA COPYIN(SOL, RHS) ! expect: transfer-in-loop, transfer-in-loop
      END

      SUBROUTINE PULL(SOL, RHS, N)
      INTEGER N
      DOUBLE PRECISION SOL(N), RHS(N)
!$ACC EXIT DATA COPYOUT(SOL) DELETE(RHS)
      END
