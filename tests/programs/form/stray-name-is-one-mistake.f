      subroutine setup
!$acc enter data create(work) ! expect: undeclared-name
!$acc update device(work) ! expect: undeclared-name
      end
