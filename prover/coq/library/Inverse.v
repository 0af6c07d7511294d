(** The inverse [kl_inv] of kl in its second argument. *)

From Coq Require Import Ranalysis5.
From Coquelicot Require Import Rbar Lub.
Require Import Rules.

Lemma kl_same q : kl q q = 0.
Proof. apply kl_of_equals. ring. Qed.

Lemma kl_inv_is_lub {q c} : 0 <= q <= 1 -> 0 <= c ->
  is_lub (fun p => kl_defined q p /\ kl q p <= c) (kl_inv q c).
Proof.
  intros Q C. unfold kl_inv. set (allowed := fun p => _).
  destruct (Lub_Rbar_correct allowed) as [upper least].
  assert (low : Rbar_le q (Lub_Rbar allowed)).
  { apply upper. unfold allowed, kl_defined. rewrite kl_same. lra. }
  assert (high : Rbar_le (Lub_Rbar allowed) 1) by (apply least; intros p [D _]; apply D).
  destruct (Lub_Rbar allowed); try easy. split; [exact upper | exact (fun b => least (Finite b))].
Qed.

Lemma kl_inv_range {q c} :
  0 <= q -> 0 <= 1 - q -> 0 <= c -> 0 <= kl_inv q c - q /\ 0 <= 1 - kl_inv q c.
Proof.
  intros ? ? C. destruct (@kl_inv_is_lub q c ltac:(lra) C) as [upper least].
  split; apply (proj1 le_gap); [apply upper | apply least; intros p [D _]; apply D].
  unfold kl_defined. rewrite kl_same. lra.
Qed.

Lemma scaled_ln a b : 0 <= a -> (0 < a -> 0 < b) -> a * ln (a / b) = a * ln a - a * ln b.
Proof.
  intros [A | <-] B; [| ring]. unfold Rdiv. rewrite ln_mult, ln_Rinv; auto using Rinv_0_lt_compat.
  ring.
Qed.

Lemma kl_by_logs q p : 0 <= q <= p -> p < 1 ->
  kl q p = q * ln q + (1 - q) * ln (1 - q) - q * ln p - (1 - q) * ln (1 - p).
Proof. intros. unfold kl. rewrite !scaled_ln; lra. Qed.

Lemma ln_below_chord a b : 0 < a -> 0 < b -> a <> b -> ln a - ln b < (a - b) / b.
Proof.
  intros A B N. pose proof (follows_nonzero (ln_order A B) (proj1 ne_gap N)) as H%exp_ineq1.
  rewrite (exp_of_difference (exp_ln a A) (exp_ln b B)) in H.
  replace ((a - b) / b) with (a / b - 1) by (field; lra). lra.
Qed.

Lemma kl_increasing q a b : 0 <= q <= a -> a < b < 1 -> kl q a < kl q b.
Proof.
  intros. rewrite !kl_by_logs by lra.
  assert (far : ln (1 - b) - ln (1 - a) < (1 - b - (1 - a)) / (1 - a))
    by (apply ln_below_chord; lra).
  apply (Rmult_lt_compat_l (1 - q)) in far; [| lra].
  assert ((1 - q) * ((1 - b - (1 - a)) / (1 - a)) <= a - b).
  { assert ((1 - b - (1 - a)) / (1 - a) * (1 - a) = a - b) by (field; lra).
    set (r := _ / _) in *. clearbody r. assert (r < 0) by nra. nra. }
  assert (q * (ln b - ln a) <= b - a); [| lra]. destruct (Req_dec q 0) as [-> | ?]; [lra |].
  assert (ln b - ln a < (b - a) / a) by (apply ln_below_chord; lra).
  assert ((b - a) / a * a = b - a) by (field; lra). set (r := (b - a) / a) in *. clearbody r.
  assert (0 < r) by nra. nra.
Qed.

Theorem kl_inv_at_most q c p : 0 <= q -> 0 <= p - q -> 0 < 1 - p -> 0 <= c -> 0 <= kl q p - c ->
  kl_inv q c <= p.
Proof.
  intros ? ? ? C ?. apply (@kl_inv_is_lub q c ltac:(lra) C). intros b [D small].
  apply Rnot_lt_le. intros ?. red in D. pose proof (kl_increasing q p b). lra.
Qed.

Theorem kl_inv_at_least q c p : 0 <= q -> 0 <= p - q -> 0 < 1 - p -> 0 <= c -> 0 <= c - kl q p ->
  p <= kl_inv q c.
Proof. intros ? ? ? C ?. apply (@kl_inv_is_lub q c ltac:(lra) C). unfold kl_defined. lra. Qed.

Lemma kl_inv_unique q c p : 0 <= q <= p -> p < 1 -> 0 <= c -> kl q p = c -> kl_inv q c = p.
Proof. intros. apply Rle_antisym; [apply kl_inv_at_most | apply kl_inv_at_least]; lra. Qed.

Lemma kl_from_zero_at c : kl 0 (1 - exp (- c)) = c.
Proof.
  rewrite kl_from_zero by trivial. apply ln_of_exp. rewrite exp_Ropp.
  pose proof (exp_pos c). field. lra.
Qed.

Lemma kl_attains q c : 0 <= q < 1 -> 0 <= c -> exists p, q <= p < 1 /\ kl q p = c.
Proof.
  intros [[Q | <-] ?] C.
  2: { exists (1 - exp (- c)). split; [| apply kl_from_zero_at].
       pose proof (exp_pos (- c)). pose proof (exp_sign (- c)) as S. red in S. lra. }
  destruct C as [C | <-]; [| exists q; rewrite kl_same; lra].
  assert (L : ln q < 0) by (rewrite <- ln_1; now apply ln_increasing).
  set (x := (q * ln q - c) / (1 - q)).
  assert (X : x * (1 - q) = q * ln q - c) by (unfold x; field; lra).
  assert (0 < exp x < 1) by (split; [apply exp_pos | rewrite <- exp_0; apply exp_increasing; nra]).
  set (top := 1 - (1 - q) * exp x). assert (T : q < top < 1) by (unfold top; nra).
  destruct (IVT_interv (fun p => q * ln q + (1 - q) * ln (1 - q) - q * ln p - (1 - q) * ln (1
      - p) - c)
                       q top) as (p & P & E); try lra.
  - intros p ?. repeat first [apply unbroken_const | apply unbroken_minus | apply unbroken_times].
    + eapply slope_unbroken, slope_of_ln. lra.
    + apply (unbroken_compose (g := ln) (unbroken_minus (unbroken_const 1 p) (unbroken_id p))).
      eapply slope_unbroken, slope_of_ln. lra.
  - assert (ln top < 0) by (rewrite <- ln_1; apply ln_increasing; lra).
    replace (1 - top) with ((1 - q) * exp x) by (unfold top; ring). rewrite ln_mult, ln_exp by lra.
    nra.
  - exists p. rewrite kl_by_logs; lra.
Qed.

Theorem kl_inv_solves {q c} : 0 <= q -> 0 < 1 - q -> 0 <= c ->
  0 <= kl_inv q c - q /\ 0 < 1 - kl_inv q c /\ kl q (kl_inv q c) - c = 0.
Proof.
  intros ? ? C. destruct (kl_attains q c) as (p & ? & ?); try lra.
  rewrite (kl_inv_unique q c p); lra.
Qed.

Lemma kl_inv_from_zero {q c} : q = 0 -> 0 <= c -> kl_inv q c = 1 - exp (- c).
Proof.
  intros -> ?. pose proof (exp_pos (- c)). pose proof (exp_sign (- c)) as S. red in S.
  apply kl_inv_unique; try apply kl_from_zero_at; lra.
Qed.

Lemma kl_inv_from_one {q c} : q - 1 = 0 -> 0 <= c -> kl_inv q c = 1.
Proof. intros. pose proof (@kl_inv_range q c). lra. Qed.

Lemma kl_inv_of_zero {q c} : 0 <= q -> 0 <= 1 - q -> c = 0 -> kl_inv q c = q.
Proof.
  intros ? [? | ?] ?; [apply kl_inv_unique; rewrite ?kl_same | rewrite kl_inv_from_one]; lra.
Qed.
