(** Limits as a variable [e] falls to 0. Every other limit is written as one of these. *)

Require Import Rules.

Definition near (P : R -> Prop) : Prop := exists r, 0 < r /\ forall e, 0 < e < r -> P e.
Definition tends (f : R -> R) (l : R) : Prop := limit1_in f (Rlt 0) l 0.

Lemma near_both {P Q} (S : R -> Prop) :
  near P -> near Q -> (forall e, 0 < e -> P e -> Q e -> S e) -> near S.
Proof.
  intros (r & R & p) (s & ? & q) both. exists (Rmin r s). split; [now apply Rmin_pos |].
  pose proof (Rmin_l r s). pose proof (Rmin_r r s). intros e ?.
  apply both; [| apply p | apply q]; lra.
Qed.

Lemma tends_near f l : tends f l <-> forall d, 0 < d -> near (fun e => l - d < f e < l + d).
Proof.
  split; intros H d D; destruct (H d D) as (r & R & close); exists r; split; trivial;
    intros e [? E].
  - assert (Rabs (f e - l) < d) as []%Rabs_def2; [| lra]. apply close.
    split; [| apply Rabs_def1]; lra.
  - apply Rabs_def2 in E. specialize (close e). apply Rabs_def1; lra.
Qed.

Lemma close {f l} : tends f l -> forall d, 0 < d -> near (fun e => l - d < f e < l + d).
Proof. apply tends_near. Qed.

Lemma tends_same {P f g l} :
  near P -> (forall e, 0 < e -> P e -> f e = g e) -> tends g l -> tends f l.
Proof.
  intros N equal G. apply tends_near. intros d D. apply (near_both _ N (close G d D)).
  intros. now rewrite equal.
Qed.

Lemma tends_const c : tends (fun _ => c) c.
Proof. apply tends_near. intros. exists 1. split; intros; lra. Qed.
Definition tends_id : tends (fun e => e) 0 := lim_x _ _.

Lemma tends_compose {f g a} : tends f a -> unbroken g a -> tends (fun e => g (f e)) (g a).
Proof.
  intros F C. apply tends_near. intros d D. destruct (C d D) as (r & R & nearby).
  apply (near_both _ (close F r R) (close F r R)). intros e _ ? _.
  destruct (Req_dec a (f e)) as [<- | ?]; [lra |].
  assert (Rabs (g (f e) - g a) < d) as []%Rabs_def2; [| lra].
  apply nearby. repeat split; trivial. apply Rabs_def1; lra.
Qed.

Section Arithmetic.
  Context {f g : R -> R} {a b : R} (F : tends f a) (G : tends g b).
  Lemma tends_plus : tends (fun e => f e + g e) (a + b). Proof. now apply limit_plus. Qed.
  Lemma tends_minus : tends (fun e => f e - g e) (a - b). Proof. now apply limit_minus. Qed.
  Lemma tends_times : tends (fun e => f e * g e) (a * b). Proof. now apply limit_mul. Qed.
  Lemma tends_over : b <> 0 -> tends (fun e => f e / g e) (a / b).
  Proof. intros. now apply limit_mul, limit_inv. Qed.
End Arithmetic.

Lemma tends_gap {f l} : tends f l -> tends (fun e => f e - l) 0.
Proof. intros F. replace 0 with (l - l) by ring. apply (tends_minus F), tends_const. Qed.

Lemma squeeze {P} f C : near P -> (forall e, 0 < e -> P e -> Rabs (f e) <= C * e) -> tends f 0.
Proof.
  intros N small. apply tends_near. intros d D.
  apply (near_both _ N (close (tends_times (tends_const C) tends_id) d D)). intros e E p ?.
  specialize (small e E p). unfold Rabs in small. destruct Rcase_abs; lra.
Qed.

Lemma near_below_one : near (fun e => e < 1).
Proof. exists 1. split; intros; lra. Qed.

(** * The first order of Taylor's theorem *)

Lemma remainder {g a d u} k {c} : slope g a d -> tends (fun e => (u e - a) / e ^ S k) c ->
  tends (fun e => (g (u e) - g a - d * (u e - a)) / e ^ S k) 0.
Proof.
  intros D U. set (q := fun s => if Req_EM_T s 0 then 0 else (g (a + s) - g a) / s - d).
  assert (q0 : q 0 = 0) by (unfold q; now destruct Req_EM_T).
  assert (C : unbroken q 0).
  { intros r R. destruct (D r R) as [[w W] nearby]. exists w. split; trivial. intros s [[_ N] ?].
    change (Rabs (q s - q 0) < r). rewrite q0, Rminus_0_r. unfold q. destruct Req_EM_T; [lra |].
    apply nearby; trivial. now rewrite <- (Rminus_0_r s). }
  pose proof (tends_times U (tends_compose tends_id (slope_unbroken (slope_of_pow k 0)))) as step.
  replace (c * 0 ^ S k) with 0 in step by (simpl; ring).
  pose proof (tends_times (tends_compose step C) U) as product. rewrite q0, Rmult_0_l in product.
  refine (tends_same near_below_one _ product). intros e E _. cbv beta.
  pose proof (pow_lt e (S k) E).
  replace ((u e - a) / e ^ S k * e ^ S k) with (u e - a) by (field; lra).
  unfold q. destruct Req_EM_T as [->%eq_gap | ?]; [| rewrite Rplus_minus]; field; lra.
Qed.

(** * exp beats every power, and every power beats ln *)

Lemma exp_above_power k x : 0 <= x -> (x / index k) ^ S k <= exp x.
Proof.
  intros. pose proof (index_pos k) as P.
  replace x with (index k * (x / index k)) at 2 by (field; lra).
  rewrite (exp_of_multiple eq_refl). apply pow_incr. pose proof (exp_ineq1_le (x / index k)).
  pose proof (Rinv_0_lt_compat _ P). unfold Rdiv in *. nra.
Qed.

Lemma grows {u} j {c} : tends (fun e => u e * e ^ S j) c -> 0 < c ->
  near (fun e => 1 <= c / 2 / e <= u e).
Proof.
  intros U C. assert (N : near (fun e => e < 1 /\ e < c / 2)).
  { apply (near_both _ near_below_one (close tends_id (c / 2) ltac:(lra))). intros; lra. }
  apply (near_both _ N (close U (c / 2) ltac:(lra))). intros e E [] [large _].
  pose proof (pow_lt e j E). pose proof (pow_incr e 1 j ltac:(lra)) as small. rewrite pow1 in small.
  assert (c / 2 / e * e = c / 2) by (field; lra). simpl in large.
  assert (c / 2 < u e * e)
    by (set (v := u e * e); replace (u e * (e * e ^ j)) with (v * e ^ j) in large
    by (unfold v; ring); clearbody v; nra).
  nra.
Qed.

(** [h] is any function that falls at least as fast as exp(-x). *)
Definition falls_fast (h : R -> R) : Prop := exists C, forall x, 1 <= x -> 0 <= h x <= C / exp x.

Lemma exp_falls_fast : falls_fast (fun x => exp (- x)).
Proof. exists 1. intros x _. pose proof (exp_pos (- x)). rewrite exp_Ropp in *. lra. Qed.

Lemma decays {h u} j k {c} : falls_fast h -> tends (fun e => u e * e ^ S j) c -> 0 < c ->
  tends (fun e => h (u e) / e ^ k) 0.
Proof.
  intros [C fast] U P. pose proof (index_pos k). set (b := c / 2 / index k).
  assert (B : 0 < b ^ S k) by (apply pow_lt, Rdiv_lt_0_compat; lra).
  apply (squeeze _ (C / b ^ S k) (grows j U P)). intros e E large.
  destruct (fast (u e)) as [nonneg small]; [lra |]. pose proof (pow_lt e k E) as K.
  pose proof (exp_pos (u e)).
  assert (lower : b ^ S k / (e * e ^ k) <= exp (u e)).
  { apply Rle_trans with (exp (c / 2 / e)).
    - eapply Rle_trans; [right | apply (exp_above_power k); lra].
      replace (c / 2 / e / index k) with (b * / e) by (unfold b; field; lra).
      now rewrite Rpow_mult_distr, pow_inv.
    - pose proof (follows_nonneg (exp_order (u e) (c / 2 / e))). lra. }
  rewrite Rabs_pos_eq by (apply Rmult_le_pos; [| left; apply Rinv_0_lt_compat]; trivial).
  apply Rmult_le_reg_r with (b ^ S k / e); [now apply Rdiv_lt_0_compat |].
  replace (C / b ^ S k * e * (b ^ S k / e)) with (C / exp (u e) * exp (u e)) by (field; lra).
  replace (h (u e) / e ^ k * (b ^ S k / e)) with (h (u e) * (b ^ S k / (e * e ^ k)))
    by (field; lra).
  nra.
Qed.

Lemma tends_log k : tends (fun e => e * ln e ^ k) 0.
Proof.
  apply tends_near. intros d D. pose proof (index_pos k) as I. pose proof (pow_lt _ (S k) I) as K.
  set (M := index k ^ S k / d). assert (0 < M) by now apply Rdiv_lt_0_compat.
  exists (exp (- M)). split; [apply exp_pos |]. intros e [E small].
  apply ln_increasing in small; trivial. rewrite ln_exp in small.
  assert (Rabs (e * ln e ^ k) < d) as []%Rabs_def2; [| lra].
  rewrite Rabs_mult, <- RPow_abs, (Rabs_pos_eq e), Rabs_left by lra.
  pose proof (exp_above_power k (- ln e) ltac:(lra)) as large.
  unfold Rdiv in large. rewrite exp_Ropp, exp_ln, Rpow_mult_distr, pow_inv in large by trivial.
  apply (Rmult_le_compat_r (e * index k ^ S k)) in large; [| nra].
  replace (/ e * (e * index k ^ S k)) with (M * d) in large by (unfold M; field; lra).
  replace ((- ln e) ^ S k * / index k ^ S k * (e * index k ^ S k))
    with (- ln e * (e * (- ln e) ^ k))
    in large by (change ((- ln e) ^ S k) with (- ln e * (- ln e) ^ k); field; lra).
  nra.
Qed.

(** * Paths to the end of a range *)

Definition shrinks (gap : R -> R) : Prop := tends gap 0 /\ forall e, 0 < e -> 0 < gap e.

Lemma shrinks_id : shrinks (fun e => e).
Proof. split; [exact tends_id | trivial]. Qed.
Lemma shrinks_square : shrinks (fun e => e ^ 2).
Proof. split; [apply (squeeze _ 1 near_below_one); intros; rewrite Rabs_pos_eq |]; intros; nra. Qed.
Lemma shrinks_exp : shrinks (fun e => exp (- (1 / e))).
Proof.
  split; [| intros; apply exp_pos].
  refine (tends_same near_below_one _ (decays (u := fun e => 1 / e) 0 0 exp_falls_fast _ Rlt_0_1)).
  - intros. simpl. lra.
  - refine (tends_same near_below_one _ (tends_const 1)). intros. field. lra.
Qed.

Definition path side (at_ : option R) (gap : R) : R :=
  match at_ with Some a => a + side * gap | None => - side / gap end.

Lemma passes {side gap} at_ y : is_side side -> shrinks gap -> inside side at_ y ->
  near (fun e => inside side at_ (path side at_ (gap e)) /\ 0 < side * (y - path side at_ (gap e))).
Proof.
  intros S [G P] Y. destruct at_ as [a |]; simpl in *.
  - apply (near_both _ near_below_one (close G _ Y)). intros e E%P _ ?. destruct S; subst; lra.
  - apply (near_both _ near_below_one (close (tends_times G (tends_const y)) 1 Rlt_0_1)).
    intros e E%P _ ?. split; trivial. apply Rmult_lt_reg_l with (gap e); trivial.
    replace (gap e * (side * (y - - side / gap e))) with (side * (gap e * y) + side * side)
      by (field; lra).
    destruct S; subst; lra.
Qed.

Lemma starts_at_limit f {side gap} at_ l : is_side side -> shrinks gap ->
  tends (fun e => f (path side at_ (gap e))) l -> starts f side at_ l.
Proof.
  intros S G F y d Y D.
  destruct (near_both (fun _ => exists t, inside side at_ t /\ 0 < side * (y - t) /\
      Rabs (f t - l) < d)
                      (passes at_ y S G Y) (close F d D)) as (r & R & found).
  - intros e _ [] ?. eexists. repeat split; [eassumption .. | apply Rabs_def1; lra].
  - apply (found (r / 2)). lra.
Qed.
