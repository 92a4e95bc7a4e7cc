      SUBROUTINE MATVEC
      IMPLICIT NONE
      INCLUDE 'system.inc'
      INTEGER I, J
      DOUBLE PRECISION S
*$ACC PARALLEL LOOP COPYIN(AMAT) PRESENT(X, Y) PRIVATE(S) ! expect: transfer-in-loop
      DO I = 1, NEQ
         S = 0.0D0
*$ACC LOOP SEQ
         DO J = 1, NEQ
            S = S + AMAT(I,J) * X(J)
         END DO
         Y(I) = S
      END DO
      END
