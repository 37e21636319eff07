C     Fixed form. Each subroutine whose name starts with `T_` is compared with gfortran.
*     Here's a comment with a quote.
      SUBROUTINE T_LABELS(N, K, X, Y)                                   LAB00010
      IMPLICIT REAL*8 (X)                                               LAB00020
      DIMENSION K(N,N), X(N,N),
c     A comment between a line and its continuation.
     &          Y(N,N)
      DO 10 J = 1, N
      DO 10, I = 1, J
      IF (K(I,J) .LT. 0) GO TO 10
      X(I,J) = X(I,J) + 1.D0/I
     1         + 2.5E0 ! not + 7
     !         * J
   10 CONTINUE
      DO 2 0 I=1,N
  2 0 K(I,1)=K(I,1)+1 000
      D O 3 0 I = 1 . 5
     0Y(1,1) = DO30I
      IF (1.EQ.N.OR.Y(1,1).GT.2.) Y(1,N) = 1.E1
      DO 80 I = 1, N
      IF (K(I,N)) 50, 60, 70
   50 X(I,N) = -1
      GO TO (60, 80), K(I,N) + 7
      X(I,N) = -2
   60 Y(I,N) = 0
   70 K(I,N) = I
   80 CONTINUE
  100 FORMAT (6H DON'T, I5)
      RETURN
      END

