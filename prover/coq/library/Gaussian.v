(** The normal tail [Phibar]: its derivative, symmetry and range, and two expansions from which
    interval arithmetic can compute it. *)

From Coquelicot Require Import Coquelicot.
Require Import Rules.

Definition bell (t : R) : R := exp (- (t ^ 2 / 2)).
Definition area (x : R) : R := RInt bell 0 x.

Lemma smooth_continuous (f : R -> R) x : ex_derive f x -> continuous f x.
Proof. apply (ex_derive_continuous f). Qed.

Lemma bell_continuous t : continuous bell t.
Proof. apply smooth_continuous. unfold bell. now auto_derive. Qed.

Lemma bell_range t : 0 < bell t <= 1.
Proof.
  split; [apply exp_pos |]. pose proof (exp_sign (- (t ^ 2 / 2))) as H. red in H. unfold bell. nra.
Qed.

Lemma area_slope x : is_derive area x (bell x).
Proof.
  apply (is_derive_RInt bell area 0); [| apply bell_continuous]. apply filter_forall. intros y.
  apply (RInt_correct bell), (ex_RInt_continuous bell). intros. apply bell_continuous.
Qed.

Lemma area_zero : area 0 = 0.
Proof. apply (RInt_point 0 bell). Qed.

(** Differentiates a formula in functions whose derivatives are among the hypotheses. *)
Ltac differentiate :=
  auto_derive;
  [ repeat split; try (eexists; eauto)
  | repeat match goal with
           | H : context [is_derive ?f _ _] |- context [Derive (fun x => ?f x) ?y] =>
               erewrite (is_derive_unique (fun x : R => f x) y) by (apply H; assumption)
           end ].

Lemma mean_value_from_zero (f f' : R -> R) x : (forall t, is_derive f t (f' t)) ->
  exists t, t ^ 2 <= x ^ 2 /\ f x = f 0 + f' t * x.
Proof.
  intros D. destruct (MVT_gen f 0 x f') as (t & T & ?); [intros; apply D | |].
  - intros t _. apply (slope_unbroken (d := f' t)), is_derive_Reals, D.
  - exists t. split; [| lra]. unfold Rmin, Rmax in T. destruct Rle_dec; nra.
Qed.

Lemma area_odd x : area (- x) = - area x.
Proof.
  destruct (mean_value_from_zero (fun t => area (- t) + area t) (fun _ => 0) x) as (_ & _ & E).
  - intros t. pose proof area_slope. differentiate. unfold bell.
    replace ((- t) ^ 2) with (t ^ 2); ring.
  - rewrite Ropp_0, area_zero in E. lra.
Qed.

(** * The Gaussian integral

    The square of [area] and twice [rest] add up to a constant, and [rest] vanishes at infinity. *)

Definition integrand (x t : R) : R := bell x * bell (x * t) / (1 + t ^ 2).
Definition rest (x : R) : R := RInt (integrand x) 0 1.

Lemma integrand_slope x t : is_derive (fun y => integrand y t) x (- bell x * (x * bell (x * t))).
Proof. unfold integrand, bell. auto_derive; trivial. simpl. unfold Rdiv. field. nra. Qed.

Lemma integrand_continuous x t : continuous (integrand x) t.
Proof. apply smooth_continuous. unfold integrand, bell. auto_derive. nra. Qed.

Lemma integrand_integrable x : ex_RInt (integrand x) 0 1.
Proof. apply (ex_RInt_continuous (integrand x)). intros. apply integrand_continuous. Qed.

Lemma integral_of_slope (f F f' : R -> R) :
  (forall t, f t = f' t) -> (forall t, is_derive F t (f' t)) -> (forall t, ex_derive f' t) ->
  RInt f 0 1 = F 1 - F 0.
Proof.
  intros E D C. apply is_RInt_unique, (is_RInt_ext f'); [now intros |].
  apply (is_RInt_derive F); auto using smooth_continuous.
Qed.

Lemma rest_slope x : is_derive rest x (- bell x * area x).
Proof.
  assert (partial : forall y t, Derive (fun z => integrand z t) y = - bell y * (y * bell (y * t))).
  { intros. apply is_derive_unique, integrand_slope. }
  replace (- bell x * area x) with (RInt (fun t => Derive (fun y => integrand y t) x) 0 1).
  - apply (is_derive_RInt_param integrand 0 1 x).
    + apply filter_forall. intros. eexists. apply integrand_slope.
    + intros t _. eapply continuity_2d_pt_ext; [intros; symmetry; apply partial |].
      repeat first [ apply continuity_2d_pt_id1 | apply continuity_2d_pt_id2
                   | apply (continuity_1d_2d_pt_comp bell);
                     [apply continuity_pt_filterlim, bell_continuous |]
                   | apply continuity_2d_pt_opp | apply continuity_2d_pt_mult ].
    + apply filter_forall, integrand_integrable.
  - rewrite (integral_of_slope _ (fun t => - bell x * area (x * t)) _ (partial x)).
    + rewrite Rmult_0_r, Rmult_1_r, area_zero. simpl. ring.
    + intros t. pose proof area_slope. differentiate. ring.
    + intros t. unfold bell. now auto_derive.
Qed.

Lemma area_and_rest x : area x ^ 2 + 2 * rest x = PI / 2.
Proof.
  destruct (mean_value_from_zero (fun t => area t ^ 2 + 2 * rest t) (fun _ => 0) x) as (_ & _ & ->).
  - intros t. pose proof area_slope. pose proof rest_slope. differentiate. ring.
  - unfold rest. rewrite (integral_of_slope _ atan (fun t => / (1 + t ^ 2))).
    + rewrite area_zero, atan_0, atan_1. lra.
    + intros t. unfold integrand, bell. rewrite Rmult_0_l.
      replace (- (0 ^ 2 / 2)) with 0 by field. rewrite exp_0. lra.
    + intros t. apply is_derive_Reals, derivable_pt_lim_atan.
    + intros t. auto_derive. nra.
Qed.

Lemma rest_range x : 0 < rest x <= bell x.
Proof.
  assert (each : forall t, 0 < integrand x t <= bell x).
  { intros t. pose proof (bell_range x). pose proof (bell_range (x * t)). unfold integrand.
    split; [apply Rdiv_lt_0_compat | apply Rle_div_l]; nra. }
  unfold rest. split.
  - apply RInt_gt_0; [lra | intros; apply each | intros; apply integrand_continuous].
  - apply Rle_trans with (RInt (fun _ => bell x) 0 1).
    + apply RInt_le; [lra | apply integrand_integrable | apply ex_RInt_const | intros; apply each].
    + rewrite RInt_const. change ((1 - 0) * bell x <= bell x). lra.
Qed.

(** * The tail *)

Lemma scale_pos : 0 < sqrt (2 * PI).
Proof. apply sqrt_lt_R0. pose proof PI_RGT_0. lra. Qed.

Lemma Phibar_area x : Phibar x = 1 / 2 - area x / sqrt (2 * PI).
Proof. reflexivity. Qed.

Lemma Phibar_zero : Phibar 0 = 1 / 2.
Proof. rewrite Phibar_area, area_zero. lra. Qed.

Lemma Phibar_flip x : Phibar x = 1 - Phibar (- x).
Proof. rewrite !Phibar_area, area_odd. lra. Qed.

Lemma Phibar_product x : Phibar x * (1 - Phibar x) * PI = rest x.
Proof.
  pose proof scale_pos. pose proof PI_RGT_0. pose proof (area_and_rest x). rewrite Phibar_area.
  transitivity (PI / 4 - area x ^ 2 * PI / sqrt (2 * PI) ^ 2); [field; lra |].
  rewrite pow2_sqrt by lra. field_simplify_eq; lra.
Qed.

Lemma Phibar_range x : 0 < Phibar x /\ 0 < 1 - Phibar x.
Proof.
  pose proof (Phibar_product x). pose proof (rest_range x). pose proof PI_RGT_0.
  assert (0 < Phibar x * (1 - Phibar x)) by nra. nra.
Qed.

Lemma slope_of_Phibar x : slope Phibar x (- exp (- (x ^ 2 / 2)) / sqrt (2 * PI)).
Proof.
  apply is_derive_Reals, (is_derive_ext (fun t => 1 / 2 - area t / sqrt (2 * PI))); [reflexivity |].
  pose proof area_slope. differentiate. unfold bell. lra.
Qed.

Lemma Phibar_order a b : follows (Phibar a - Phibar b) (b - a).
Proof.
  assert (falls : forall x y, x < y -> - Phibar x < - Phibar y).
  { intros x y L. destruct (MVT_cor2 Phibar _ x y L (fun t _ => slope_of_Phibar t)) as (t & E & _).
    pose proof (Rdiv_lt_0_compat _ _ (exp_pos (- (t ^ 2 / 2))) scale_pos). unfold Rdiv in *. nra. }
  replace (Phibar a - Phibar b) with (- Phibar b - - Phibar a) by ring.
  apply (follows_increasing (fun x => - Phibar x)); apply falls.
Qed.

Lemma Phibar_sign a : follows (Phibar a - 1 / 2) (0 - a).
Proof. rewrite <- Phibar_zero. apply Phibar_order. Qed.

Lemma bell_falls_fast x : bell x <= exp (1 / 2) / exp x.
Proof.
  rewrite <- (exp_of_difference eq_refl eq_refl). apply le_gap, (follows_nonneg (exp_order _ _)).
  pose proof (pow2_ge_0 (x - 1)). lra.
Qed.

Lemma Phibar_below_bell x : 0 <= x -> Phibar x <= bell x.
Proof.
  intros. pose proof (Phibar_product x). pose proof (rest_range x). pose proof (Phibar_range x).
  pose proof (Phibar_sign x) as half. red in half. pose proof PI2_1.
  assert (1 <= (1 - Phibar x) * PI) by nra. nra.
Qed.

Lemma Phibar_falls_fast : exists C, forall x, 1 <= x -> 0 <= Phibar x <= C / exp x.
Proof.
  exists (exp (1 / 2)). intros x ?.
  pose proof (Phibar_range x). pose proof (Phibar_below_bell x). pose proof (bell_falls_fast x).
  lra.
Qed.

(** * Expansions

    Both come from integrating by parts [n] times. What is left is an unknown [r] in [0, 1]. *)

Fixpoint convergent (n : nat) (j : positive) (y r : R) : R :=
  match n with O => r | S m => (1 + y * convergent m (j + 2) y r) / IZR (Zpos j) end.

Fixpoint asymptotic (n : nat) (j : positive) (y r : R) : R :=
  match n with O => r | S m => 1 - IZR (Zpos j) / y * asymptotic m (j + 2) y r end.

Lemma next_odd j k : IZR (Zpos j) = INR (S k) -> IZR (Zpos (j + 2)) = INR (S (S (S k))).
Proof. intros E. rewrite Pos2Z.inj_add, plus_IZR, E, !S_INR. ring. Qed.

Lemma bell_slope t : is_derive bell t (- t * bell t).
Proof. unfold bell. auto_derive; trivial. simpl. unfold Rdiv. field. Qed.

Lemma convergent_by_parts x n : forall k j (F : R -> R), IZR (Zpos j) = INR (S (2 * k)) ->
  F 0 = 0 -> (forall t, is_derive F t (t ^ (2 * k) * bell t)) ->
  exists r, 0 <= r <= 1 /\ F x = x ^ S (2 * k) * bell x * convergent n j (x ^ 2) (r / bell x).
Proof.
  pose proof (bell_range x). induction n as [| n IH]; intros k j F J start D.
  - destruct (mean_value_from_zero F _ x D) as (t & T & ->). rewrite start. cbn [convergent].
    rewrite <- tech_pow_Rmult, !pow_mult. pose proof (bell_range t).
    pose proof (pow_le _ k (pow2_ge_0 t)). pose proof (pow_incr _ _ k (conj (pow2_ge_0 t) T)).
    destruct (Req_dec ((x ^ 2) ^ k) 0) as [Z | N].
    + exists 0. replace ((t ^ 2) ^ k) with 0 by lra. split; lra.
    + exists ((t ^ 2) ^ k * bell t / (x ^ 2) ^ k). split; [| field; lra].
      split; [apply Rle_div_r | apply Rle_div_l]; nra.
  - assert (0 < IZR (Zpos j)) by now apply IZR_lt.
    destruct (IH (S k) (j + 2)%positive (fun t => IZR (Zpos j) * F t - t ^ S (2 * k) * bell t))
      as (r & R & E); replace (2 * S k)%nat with (S (S (2 * k))) in * by ring.
    + now apply next_odd.
    + rewrite start. simpl. ring.
    + intros t. pose proof bell_slope. rewrite J. set (m := (2 * k)%nat) in *. clearbody m.
      differentiate. simpl. ring.
    + exists r. split; trivial. cbn [convergent]. apply Rmult_eq_reg_l with (IZR (Zpos j)); [| lra].
      rewrite <- !tech_pow_Rmult in E. rewrite <- tech_pow_Rmult. field_simplify; [| lra].
      change (x ^ 2) with (x * (x * x ^ 0)). lra.
Qed.

Theorem Phibar_convergent n x : exists r, 0 <= r <= 1 /\
  Phibar x = 1 / 2 - x * bell x * convergent n 1 (x ^ 2) (r / bell x) / sqrt (2 * PI).
Proof.
  destruct (convergent_by_parts x n 0 1 area eq_refl area_zero) as (r & R & E).
  - intros t. simpl. rewrite Rmult_1_l. apply area_slope.
  - exists r. split; trivial. rewrite Phibar_area, E. now rewrite pow_1.
Qed.

(** At one point the series is summed in multiples of 1/K, rounding down and rounding up. *)
Fixpoint summed (n : nat) (j : positive) (K a b top : Z) : Z * Z :=
  match n with
  | O => (0, top)
  | S m => let (l, h) := summed m (j + 2) K a b top in
           ((K * K + a * l) / (K * Zpos j), (K * K + b * h) / (K * Zpos j) + 1)
  end%Z.

Lemma rounded_quotient a n : (0 < n)%Z -> IZR (a / n) <= IZR a / IZR n <= IZR (a / n + 1).
Proof.
  intros P. split; [apply Rle_div_r | apply Rle_div_l]; try (now apply IZR_lt);
    rewrite <- mult_IZR, Z.mul_comm; apply IZR_le.
  - now apply Z.mul_div_le.
  - now apply Z.lt_le_incl, Z.mul_succ_div_gt.
Qed.

Lemma summed_encloses K a b top y r : (0 < K)%Z -> 0 <= IZR a ->
  IZR a <= IZR K * y <= IZR b -> 0 <= IZR K * r <= IZR top ->
  forall n j, let (l, h) := summed n j K a b top in
              0 <= IZR l /\ IZR l <= IZR K * convergent n j y r <= IZR h.
Proof.
  intros P A Y R. induction n as [| n IH]; intros j; [simpl; lra |]. cbn [summed convergent].
  specialize (IH (j + 2)%positive). destruct summed as [l h]. set (s := convergent _ _ _ _) in *.
  assert (D : (0 < K * Zpos j)%Z) by now apply Z.mul_pos_pos.
  pose proof (IZR_lt _ _ P). assert (0 < IZR (Zpos j)) by now apply IZR_lt.
  replace (IZR K * ((1 + y * s) / IZR (Zpos j)))
    with ((IZR K * IZR K + IZR K * y * (IZR K * s)) / IZR (K * Zpos j))
    by (rewrite mult_IZR; field; lra).
  pose proof (Rinv_0_lt_compat _ (IZR_lt _ _ D)). split; [| split].
  - apply IZR_le, Z.div_pos, D. apply le_IZR. rewrite plus_IZR, !mult_IZR. nra.
  - apply (Rle_trans _ _ _ (proj1 (rounded_quotient _ _ D))), Rmult_le_compat_r; [lra |].
    rewrite plus_IZR, !mult_IZR. apply Rplus_le_compat_l, Rmult_le_compat; lra.
  - refine (Rle_trans _ _ _ _ (proj2 (rounded_quotient _ _ D))). apply Rmult_le_compat_r; [lra |].
    rewrite plus_IZR, !mult_IZR. apply Rplus_le_compat_l, Rmult_le_compat; lra.
Qed.

Theorem Phibar_summed n K a b top l h x :
  summed n 1 K a b top = (l, h) -> (0 <? K)%Z = true -> (0 <=? a)%Z = true ->
  IZR a <= IZR K * x ^ 2 <= IZR b -> IZR K / exp (- (x ^ 2 / 2)) <= IZR top ->
  exists s, IZR l <= s <= IZR h /\ Phibar x = 1 / 2 - x * bell x * (s / IZR K) / sqrt (2 * PI).
Proof.
  intros computed P%Z.ltb_lt A%Z.leb_le%IZR_le Y top_large. fold (bell x) in top_large.
  destruct (Phibar_convergent n x) as (r & R & ->). pose proof (IZR_lt _ _ P). pose proof scale_pos.
  pose proof (Rdiv_lt_0_compat (IZR K) _ ltac:(trivial) (proj1 (bell_range x))).
  pose proof (summed_encloses K a b top _ (r / bell x) P A Y ltac:(unfold Rdiv in *; nra) n 1) as E.
  rewrite computed in E. eexists. split; [apply E | field; lra].
Qed.

(** [T] is the integral of bell(t) / t^m from x to infinity. *)
Definition is_tail (m : nat) (T : R -> R) : Prop :=
  (forall t, 0 < t -> is_derive T t (- bell t / t ^ m)) /\
  exists C, forall t, 1 <= t -> Rabs (T t) <= C * bell t.

Lemma tail_nonneg m T x : is_tail m T -> 0 < x -> 0 <= T x.
Proof.
  intros [D [C small]] X. rewrite <- (Rminus_0_r (T x)).
  apply (monotone false T _ None 0 x upper_side); [| now left | |].
  - intros y e _ E. set (K := Rabs C * exp (1 / 2) / e).
    pose proof (Rmax_l (Rmax 1 (y + 1)) K). pose proof (Rmax_r (Rmax 1 (y + 1)) K) as large.
    pose proof (Rmax_l 1 (y + 1)). pose proof (Rmax_r 1 (y + 1)).
    set (t := Rmax (Rmax 1 (y + 1)) K) in *. exists t. repeat split; [lra |].
    rewrite Rminus_0_r. apply (Rle_lt_trans _ _ _ (small t ltac:(lra))).
    pose proof (bell_range t). pose proof (Rle_abs C). pose proof (Rabs_pos C).
    pose proof (bell_falls_fast t). pose proof (exp_ineq1_le t). apply Rle_div_l in large; trivial.
    apply Rle_lt_trans with (Rabs C * exp (1 / 2) / exp t); [unfold Rdiv in *; nra |].
    apply Rlt_div_l; nra.
  - eapply slope_unbroken, is_derive_Reals, D, X.
  - intros t _ ?. assert (P : 0 < t) by lra. exists (- bell t / t ^ m).
    split; [now apply is_derive_Reals, D |].
    pose proof (Rdiv_lt_0_compat _ _ (proj1 (bell_range t)) (pow_lt t m P)). simpl. lra.
Qed.

Lemma next_tail m T :
  is_tail m T -> is_tail (S (S m)) (fun t => (bell t / t ^ S m - T t) / INR (S m)).
Proof.
  intros [D [C small]]. assert (M : 0 < INR (S m)) by apply lt_0_INR, Nat.lt_0_succ. split.
  - intros t P. pose proof bell_slope. pose proof (pow_lt t m P). remember (INR (S m)) as j eqn:J.
    differentiate; [nra |]. change (match m with O => 1 | S _ => INR m + 1 end) with (INR (S m)).
    rewrite <- J. simpl. field. lra.
  - exists ((1 + C) / INR (S m)). intros t large. pose proof (bell_range t).
    pose proof (pow_R1_Rle t (S m) large). specialize (small t large).
    assert (0 <= bell t / t ^ S m <= bell t) by (split; [apply Rle_div_r | apply Rle_div_l]; nra).
    rewrite Rabs_div, (Rabs_pos_eq (INR _)) by lra. apply Rle_div_l; trivial.
    replace ((1 + C) / INR (S m) * bell t * INR (S m)) with (bell t + C * bell t) by (field; lra).
    apply Rabs_le_between. apply Rabs_le_between in small. lra.
Qed.

Lemma asymptotic_by_parts x n : 0 < x -> forall m j T, IZR (Zpos j) = INR (S m) -> is_tail m T ->
  exists r, 0 <= r <= 1 /\ T x = bell x / x ^ S m * asymptotic n j (x ^ 2) r.
Proof.
  intros X. pose proof (bell_range x).
  induction n as [| n IH]; intros m j T J tail; pose proof (next_tail m T tail) as next;
    pose proof (pow_lt x (S m) X); assert (M : 0 < INR (S m)) by apply lt_0_INR, Nat.lt_0_succ.
  - apply (tail_nonneg _ _ x) in tail, next; trivial. apply Rle_div_r in next; trivial.
    assert (0 < bell x / x ^ S m) by (apply Rdiv_lt_0_compat; lra).
    exists (T x / (bell x / x ^ S m)). split; [| cbn [asymptotic]; field; lra].
    split; [apply Rle_div_r | apply Rle_div_l]; lra.
  - destruct (IH _ _ _ (next_odd _ _ J) next) as (r & R & E). exists r. split; trivial.
    transitivity (bell x / x ^ S m - INR (S m) * ((bell x / x ^ S m - T x) / INR (S m))); [field;
      lra |].
    rewrite E. cbn [asymptotic]. rewrite J.
    change (x ^ S (S (S m))) with (x * (x * x ^ S m)). field. lra.
Qed.

Theorem Phibar_asymptotic n x : 0 < x -> exists r, 0 <= r <= 1 /\
  Phibar x = bell x / x * asymptotic n 1 (x ^ 2) r / sqrt (2 * PI).
Proof.
  intros X. pose proof scale_pos. set (s := sqrt (2 * PI)) in *.
  destruct (asymptotic_by_parts x n X 0 1 (fun t => s * Phibar t) eq_refl) as (r & R & E).
  - split.
    + intros t _. replace (- bell t / t ^ 0) with (s * (- bell t / s)) by (field; lra).
      apply is_derive_scal, is_derive_Reals, slope_of_Phibar.
    + exists s. intros t ?. pose proof (Phibar_range t).
      pose proof (Phibar_below_bell t ltac:(lra)).
      rewrite Rabs_pos_eq; nra.
  - exists r. split; trivial. rewrite pow_1 in E. rewrite <- E. field. lra.
Qed.

Theorem Phibar_asymptotic_opp n x : 0 < - x -> exists r, 0 <= r <= 1 /\
  Phibar x = 1 - bell (- x) / - x * asymptotic n 1 ((- x) ^ 2) r / sqrt (2 * PI).
Proof.
  intros (r & R & E)%(Phibar_asymptotic n). exists r. split; trivial. rewrite <- E.
  apply Phibar_flip.
Qed.

Ltac write_out := cbv [bell convergent asymptotic Pos.add Pos.add_carry Pos.succ].
