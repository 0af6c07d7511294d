(** The functions that a claim may use, beside those of Coq's own library.

    Coq's functions are total: [ln 0], [sqrt (-1)] and [1 / 0] are real numbers of no meaning.
    So each claim also states that its terms are defined. *)

From Coq Require Import Reals.
Open Scope R_scope.

Definition integer (x : R) : Prop := exists k : Z, x = IZR k.

(** [b] to a real power. 0 to the power 0 is 1. *)
Definition power (b e : R) : R :=
  if Rlt_dec 0 b then exp (e * ln b) else if Req_EM_T e 0 then 1 else 0.
Definition power_defined (b e : R) : Prop := 0 <= b /\ (e < 0 -> 0 < b).

Definition at_most (a b : R) : R := if Rle_dec a b then 1 else 0.

Definition log_plus (x : R) : R := ln (Rmax x 1).

From Coquelicot Require Import Hierarchy RInt.
(** The upper tail of the standard normal law, and its relatives. *)
Definition Phibar (x : R) : R := 1 / 2 - RInt (fun t => exp (- (t ^ 2 / 2))) 0 x / sqrt (2 * PI).
Definition Phi (x : R) : R := Phibar (- x).
Definition erfc (x : R) : R := 2 * Phibar (x * sqrt 2).
Definition erf (x : R) : R := 1 - erfc x.

(** The divergence of two coins. It is defined where it is finite. *)
Definition kl (q p : R) : R := q * ln (q / p) + (1 - q) * ln ((1 - q) / (1 - p)).
Definition kl_defined (q p : R) : Prop :=
  0 <= q /\ q <= 1 /\ 0 <= p /\ p <= 1 /\ (0 < q -> 0 < p) /\ (q < 1 -> p < 1).
Definition kl_plus (q p : R) : R := kl q (Rmax q p).

From Coquelicot Require Import Rbar Lub.
(** The supremum and the infimum of the [p] with kl(q, p) <= c. *)
Definition kl_inv (q c : R) : R := real (Lub_Rbar (fun p => kl_defined q p /\ kl q p <= c)).
Definition kl_inv_lower (q c : R) : R := 1 - kl_inv (1 - q) c.
