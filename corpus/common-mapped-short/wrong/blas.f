      DOUBLE PRECISION FUNCTION GLSUM(X, N)
      IMPLICIT NONE
      INTEGER N, I
      DOUBLE PRECISION X(N), S
      S = 0.0D0
C$ACC PARALLEL LOOP COPYIN(X(1:N)) REDUCTION(+:S) ! expect: partially-present
      DO 10 I = 1, N
         S = S + X(I)
   10 CONTINUE
      GLSUM = S
      END
