(** What every exported proof needs: signs, identities of the functions, derivatives, and the
    rules that conclude from the sign of a derivative. *)

From Coq Require Export Reals Lra.
Require Export Definitions.
Open Scope R_scope.

(** An identity of rational functions. Each divisor is assumed not to be 0.
    [lra] proves one of polynomials in half the time of [field]. *)
Ltac nonzero :=
  first [ assumption | match goal with H : _ <> 0 |- _ => clear - H; lra end | clear; lra ].
Ltac identity := first [ lra | field; repeat apply conj; nonzero ].

(** * Signs *)

Definition above (strict : bool) (x : R) : Prop := if strict then 0 < x else 0 <= x.
Definition is_zero (x : R) : Prop := x = 0.
Definition not_zero (x : R) : Prop := x <> 0.

Lemma same (P : R -> Prop) {a b} : a = b -> P b -> P a.
Proof. now intros ->. Qed.

Section Signs.
  Context {a b : R}.
  Lemma pos_nonneg : 0 < a -> 0 <= a. Proof. lra. Qed.
  Lemma pos_nonzero : 0 < a -> a <> 0. Proof. lra. Qed.
  Lemma zero_nonneg : a = 0 -> 0 <= a. Proof. lra. Qed.
  Lemma opp_zero : a = 0 -> - a = 0. Proof. lra. Qed.
  Lemma opp_nonzero : a <> 0 -> - a <> 0. Proof. lra. Qed.
  Lemma both_signs : 0 <= a -> 0 <= - a -> a = 0. Proof. lra. Qed.
  Lemma nonneg_nonzero : 0 <= a -> a <> 0 -> 0 < a. Proof. lra. Qed.
  Lemma zero_times : a = 0 -> a * b = 0. Proof. intros ->. ring. Qed.
  Lemma zero_plus (P : R -> Prop) : a = 0 -> P b -> P (a + b).
  Proof. intros ->. now rewrite Rplus_0_l. Qed.
  Lemma plus_back (P : R -> Prop) : P (a - b + b) -> P a.
  Proof. apply same. ring. Qed.
  Lemma factor_nonzero : a * b <> 0 -> a <> 0. Proof. intros H ->. lra. Qed.
  Lemma square_pos : a <> 0 -> 0 < a ^ 2. Proof. nra. Qed.
  Lemma inverse_pos : 0 < a -> 0 < 1 / a. Proof. intros. apply Rdiv_lt_0_compat; lra. Qed.
  Lemma inverse_nonzero : a <> 0 -> 1 / a <> 0.
  Proof. intros H%Rinv_neq_0_compat. lra. Qed.
  Lemma dominant strict : 0 <= a -> above strict (a ^ 2 - b ^ 2) -> above strict (a + b).
  Proof. destruct strict; simpl; nra. Qed.
  Lemma by_squares strict : 0 <= a -> above strict (a ^ 2 - b ^ 2) -> above strict (a - b).
  Proof. destruct strict; simpl; nra. Qed.

  Lemma lt_gap : a < b <-> 0 < b - a. Proof. lra. Qed.
  Lemma le_gap : a <= b <-> 0 <= b - a. Proof. lra. Qed.
  Lemma gt_gap : a > b <-> 0 < a - b. Proof. lra. Qed.
  Lemma ge_gap : a >= b <-> 0 <= a - b. Proof. lra. Qed.
  Lemma eq_gap : a = b <-> a - b = 0. Proof. lra. Qed.
  Lemma ne_gap : a <> b <-> a - b <> 0. Proof. lra. Qed.
End Signs.

Lemma below_by_gaps {a b c} : 0 <= b - a -> 0 <= c - b -> a <= c. Proof. lra. Qed.

Lemma by_sign a {P : Prop} : (0 < - a -> P) -> (a = 0 -> P) -> (0 < a -> P) -> P.
Proof. destruct (Rtotal_order a 0) as [N%Ropp_0_gt_lt_contravar | [? | ?]]; auto. Qed.
Lemma pos_or_not a : 0 < a \/ 0 <= - a. Proof. lra. Qed.
Lemma nonneg_or_not a : 0 <= a \/ 0 < - a. Proof. lra. Qed.
Lemma zero_or_not a : a = 0 \/ - a <> 0. Proof. lra. Qed.
Lemma nonzero_or_not a : a <> 0 \/ - a = 0. Proof. lra. Qed.

(** [d] has the sign of [g]. *)
Definition follows (d g : R) : Prop := (0 < g -> 0 < d) /\ (g = 0 -> d = 0) /\ (g < 0 -> d < 0).

Section Follows.
  Context {d g : R} (H : follows d g).
  Lemma follows_pos : 0 < g -> 0 < d. Proof. red in H. lra. Qed.
  Lemma follows_nonneg : 0 <= g -> 0 <= d. Proof. red in H. lra. Qed.
  Lemma follows_zero : g = 0 -> d = 0. Proof. red in H. lra. Qed.
  Lemma follows_nonzero : g <> 0 -> d <> 0. Proof. red in H. lra. Qed.
  Lemma follows_opp : follows (- d) (- g). Proof. unfold follows in *. lra. Qed.
  Lemma follows_back strict : above strict d -> above strict g.
  Proof. red in H. destruct strict; simpl; lra. Qed.
End Follows.

Lemma follows_increasing (f : R -> R) a b :
  (a < b -> f a < f b) -> (b < a -> f b < f a) -> follows (f a - f b) (a - b).
Proof. intros. repeat split; try lra. intros. replace a with b; lra. Qed.

Lemma exp_order a b : follows (exp a - exp b) (a - b).
Proof. apply follows_increasing; apply exp_increasing. Qed.
Lemma exp_sign a : follows (exp a - 1) (a - 0).
Proof. rewrite <- exp_0. apply exp_order. Qed.
Lemma ln_order {a b} : 0 < a -> 0 < b -> follows (ln a - ln b) (a - b).
Proof. intros. apply follows_increasing; now apply ln_increasing. Qed.
Lemma ln_sign {a} : 0 < a -> follows (ln a - 0) (a - 1).
Proof. intros. rewrite <- ln_1. apply ln_order; lra. Qed.

(** * Integers *)

Lemma integer_literal k : integer (IZR k). Proof. now exists k. Qed.
Lemma integer_opp {a} : integer a -> integer (- a).
Proof. intros [k ->]. rewrite <- opp_IZR. apply integer_literal. Qed.
Lemma integer_plus {a b} : integer a -> integer b -> integer (a + b).
Proof. intros [k ->] [m ->]. rewrite <- plus_IZR. apply integer_literal. Qed.
Lemma integer_minus {a b} : integer a -> integer b -> integer (a - b).
Proof. intros. now apply integer_plus, integer_opp. Qed.
Lemma integer_times {a b} : integer a -> integer b -> integer (a * b).
Proof. intros [k ->] [m ->]. rewrite <- mult_IZR. apply integer_literal. Qed.
Lemma integer_pow {a} : integer a -> forall n, integer (a ^ n).
Proof. intros [k ->] n. rewrite pow_IZR. apply integer_literal. Qed.
Lemma integer_gap {a} : integer a -> 0 <= - a \/ 0 <= a - 1.
Proof.
  intros [k ->]. destruct (Z_le_gt_dec k 0) as [H%IZR_le | H%Z.gt_lt%Zlt_le_succ%IZR_le];
    simpl in H; lra.
Qed.

(** * Identities of the functions *)

Lemma exp_of_sum {a A b B} : exp a = A -> exp b = B -> exp (a + b) = A * B.
Proof. intros <- <-. apply exp_plus. Qed.
Lemma exp_of_difference {a A b B} : exp a = A -> exp b = B -> exp (a - b) = A / B.
Proof. intros <- <-. unfold Rminus. now rewrite exp_plus, exp_Ropp. Qed.
Lemma exp_of_multiple {a A} : exp a = A -> forall n, exp (IZR (Z.of_nat n) * a) = A ^ n.
Proof.
  intros <- n. rewrite <- INR_IZR_INZ, <- Rpower_pow by apply exp_pos.
  unfold Rpower. now rewrite ln_exp.
Qed.
Lemma ln_of_exp {a A} : exp a = A -> ln A = a.
Proof. intros <-. apply ln_exp. Qed.

Lemma abs_of_nonneg {a} : 0 <= a -> Rabs a = a. Proof. apply Rabs_pos_eq. Qed.
Lemma abs_of_nonpos {a} : 0 <= - a -> Rabs a = - a. Proof. intros. apply Rabs_left1. lra. Qed.
Lemma abs_scale {c} a : 0 <= c -> Rabs (c * a) = c * Rabs a.
Proof. intros. now rewrite Rabs_mult, Rabs_pos_eq. Qed.
Lemma abs_flip a : Rabs a = Rabs (- a). Proof. now rewrite Rabs_Ropp. Qed.
Lemma abs_square a : Rabs a ^ 2 - a ^ 2 = 0. Proof. rewrite pow2_abs. ring. Qed.
Lemma max_by_abs a b : Rmax a b = (a + b + Rabs (a - b)) / 2.
Proof. unfold Rmax, Rabs. destruct Rle_dec, Rcase_abs; lra. Qed.
Lemma min_by_abs a b : Rmin a b = (a + b - Rabs (a - b)) / 2.
Proof. unfold Rmin, Rabs. destruct Rle_dec, Rcase_abs; lra. Qed.

Lemma at_most_one a b : 0 <= b - a -> at_most a b = 1.
Proof. unfold at_most. destruct Rle_dec; lra. Qed.
Lemma at_most_zero a b : 0 < a - b -> at_most a b = 0.
Proof. unfold at_most. destruct Rle_dec; lra. Qed.

Lemma power_nonneg b e : 0 <= power b e.
Proof. unfold power. destruct Rlt_dec; [left; apply exp_pos | destruct Req_EM_T; lra]. Qed.
Lemma power_of_pos {b} e : 0 < b -> power b e = exp (e * ln b).
Proof. unfold power. now destruct Rlt_dec. Qed.
Lemma power_of_zero {b e} : b = 0 -> e <> 0 -> power b e = 0.
Proof. unfold power. destruct Rlt_dec; try destruct Req_EM_T; lra. Qed.
Lemma power_zero b {e} : e = 0 -> power b e = 1.
Proof.
  intros ->. unfold power. rewrite Rmult_0_l, exp_0. destruct Rlt_dec; try destruct Req_EM_T; lra.
Qed.

(** The root of index [S n]. *)
Notation index n := (IZR (Z.of_nat (S n))).
Definition root (n : nat) (a : R) : R :=
  match n with 1%nat => sqrt a | _ => power a (1 / index n) end.

Lemma index_pos n : 0 < index n. Proof. now apply IZR_lt. Qed.
Lemma root_as_power n a : root n a = power a (1 / index n).
Proof.
  destruct n as [| [| n]]; trivial. unfold power. simpl. destruct Rlt_dec.
  - rewrite <- Rpower_sqrt by trivial. unfold Rpower. f_equal. lra.
  - rewrite sqrt_neg_0 by lra. destruct Req_EM_T; lra.
Qed.
Lemma root_nonneg n a : 0 <= root n a. Proof. rewrite root_as_power. apply power_nonneg. Qed.
Lemma root_of_nonpos n a : a <= 0 -> root n a = 0.
Proof.
  intros. pose proof (inverse_pos (index_pos n)). rewrite root_as_power. unfold power.
  destruct Rlt_dec; try destruct Req_EM_T; lra.
Qed.
Lemma exp_of_root n {a} : 0 < a -> exp (1 / index n * ln a) = root n a.
Proof. intros. now rewrite root_as_power, power_of_pos. Qed.
Lemma power_by_root n m {b e} : 0 <= b -> e = index m / index n -> power b e = root n b ^ S m.
Proof.
  intros [P | <-] ->; pose proof (index_pos n).
  - rewrite power_of_pos, <- (exp_of_multiple (exp_of_root n P)) by trivial. f_equal. lra.
  - rewrite root_of_nonpos, pow_ne_zero, power_of_zero; trivial; try lra; try discriminate.
    apply pos_nonzero, Rdiv_lt_0_compat; apply index_pos.
Qed.
Lemma root_power n {a} : 0 <= a -> root n a ^ S n - a = 0.
Proof.
  intros H. pose proof (index_pos n). rewrite <- (power_by_root (e := 1) n n H) by (field; lra).
  destruct H as [P | <-]; [rewrite power_of_pos, Rmult_1_l, exp_ln | rewrite power_of_zero]; lra.
Qed.
Lemma root_sign n {a} : 0 <= a -> follows (root n a - 0) (a - 0).
Proof.
  unfold follows. intros [P | <-]; [| rewrite root_of_nonpos; lra].
  rewrite <- exp_of_root by trivial. pose proof (exp_pos (1 / index n * ln a)). lra.
Qed.
Lemma root_order n {a b} : 0 <= a -> 0 <= b -> follows (root n a - root n b) (a - b).
Proof.
  assert (H : forall x y, 0 <= x -> x < y -> root n x < root n y).
  { intros x y ? ?. apply Rnot_le_lt. intros ?.
    pose proof (@root_power n x). pose proof (@root_power n y). pose proof (root_nonneg n y).
    pose proof (pow_incr (root n y) (root n x) (S n)). lra. }
  intros. apply follows_increasing; now apply H.
Qed.
Lemma root_unique n {a r} : 0 <= r -> r ^ S n = a -> root n a = r.
Proof.
  pose proof (index_pos n). intros [P | <-] <-; [| apply root_of_nonpos; simpl; lra].
  rewrite <- exp_of_root, ln_pow, INR_IZR_INZ by auto using pow_lt.
  rewrite <- (exp_ln r P) at 2. f_equal. field. lra.
Qed.

Lemma kl_from_zero {q} p : q = 0 -> kl q p = ln (1 / (1 - p)).
Proof. intros ->. unfold kl. rewrite Rminus_0_r. ring. Qed.
Lemma kl_from_one {q} p : q - 1 = 0 -> kl q p = ln (1 / p).
Proof. intros ->%eq_gap. unfold kl. ring. Qed.
Lemma kl_of_equals {q p} : q - p = 0 -> kl q p = 0.
Proof.
  assert (H : forall a, a * ln (a / a) = 0).
  { intros a. destruct (Req_dec a 0) as [-> | N]; [| unfold Rdiv; rewrite Rinv_r, ln_1]; lra. }
  intros ->%eq_gap. unfold kl. rewrite !H. ring.
Qed.

(** * Derivatives and continuity *)

Notation slope := derivable_pt_lim.
Notation unbroken := continuity_pt.

Lemma slope_unbroken {f x d} : slope f x d -> unbroken f x.
Proof. intros. apply derivable_continuous_pt. now exists d. Qed.

Lemma slope_nearby f g x d r :
  0 < r -> (forall t, Rabs (t - x) < r -> g t = f t) -> slope g x d -> slope f x d.
Proof.
  intros P E. apply (derivable_pt_lim_locally_ext g f x (x - r) (x + r)); [lra |].
  intros t ?. apply E, Rabs_def1; lra.
Qed.

Definition slope_const c x : slope (fun _ => c) x 0 := derivable_pt_lim_const c x.
Definition slope_id x : slope (fun t => t) x 1 := derivable_pt_lim_id x.
Definition slope_compose {f g x a b} (F : slope f x a) (G : slope g (f x) b) :
  slope (fun t => g (f t)) x (b * a) := derivable_pt_lim_comp f g x a b F G.

Lemma slope_of_pow n x : slope (fun t => t ^ S n) x (index n * x ^ n).
Proof. rewrite <- INR_IZR_INZ. apply (derivable_pt_lim_pow x (S n)). Qed.
Definition slope_of_opp x : slope Ropp x (- (1)) := derivable_pt_lim_opp _ _ _ (slope_id x).
Definition slope_of_exp x : slope exp x (exp x) := derivable_pt_lim_exp x.
Lemma slope_of_ln x : 0 < x -> slope ln x (1 / x).
Proof. unfold Rdiv. rewrite Rmult_1_l. apply derivable_pt_lim_ln. Qed.
Lemma slope_of_root n x : 0 < x -> slope (root n) x (root n x / x / index n).
Proof.
  intros P. apply (slope_nearby _ (fun t => exp (1 / index n * ln t)) _ _ x P).
  - intros t []%Rabs_def2. apply exp_of_root. lra.
  - pose proof (derivable_pt_lim_scal ln (1 / index n) _ _ (slope_of_ln x P)) as inner.
    refine (same (slope _ x) _ (slope_compose inner (slope_of_exp _))).
    unfold mult_real_fct. rewrite exp_of_root by trivial. pose proof (index_pos n). field. lra.
Qed.
Lemma slope_of_Rabs x : x <> 0 -> slope Rabs x (Rabs x / x).
Proof.
  intros [N | P]%Rdichotomy.
  - replace (Rabs x / x) with (-1) by (rewrite Rabs_left; [field |]; lra). now apply Rabs_derive_2.
  - replace (Rabs x / x) with 1 by (rewrite Rabs_right; [field |]; lra). now apply Rabs_derive_1.
Qed.

Lemma unbroken_root n x : 0 <= x -> unbroken (root n) x.
Proof.
  intros [P | <-]; [exact (slope_unbroken (slope_of_root n x P)) |].
  intros e E. exists (e ^ S n). split; [now apply pow_lt |]. intros t [_ close].
  change (Rabs (t - 0) < e ^ S n) in close. change (Rabs (root n t - root n 0) < e).
  rewrite (root_of_nonpos n 0), Rminus_0_r, Rabs_pos_eq by (apply root_nonneg || lra).
  apply Rabs_def2 in close.
  destruct (Rle_lt_dec t 0); [rewrite root_of_nonpos; lra |]. apply Rnot_le_lt. intros large.
  pose proof (@root_power n t). pose proof (pow_incr e (root n t) (S n)). lra.
Qed.
Definition unbroken_const c x := slope_unbroken (slope_const c x).
Definition unbroken_id x := slope_unbroken (slope_id x).
Definition unbroken_compose {f g x} (F : unbroken f x) (G : unbroken g (f x)) :
  unbroken (fun t => g (f t)) x := continuity_pt_comp f g x F G.

Section Arithmetic.
  Context {f g : R -> R} {x a b : R}.
  Lemma slope_plus : slope f x a -> slope g x b -> slope (fun t => f t + g t) x (a + b).
  Proof. apply derivable_pt_lim_plus. Qed.
  Lemma slope_minus : slope f x a -> slope g x b -> slope (fun t => f t - g t) x (a - b).
  Proof. apply derivable_pt_lim_minus. Qed.
  Lemma slope_times :
    slope f x a -> slope g x b -> slope (fun t => f t * g t) x (a * g x + f x * b).
  Proof. apply derivable_pt_lim_mult. Qed.
  Lemma slope_over : slope f x a -> slope g x b -> g x <> 0 ->
    slope (fun t => f t / g t) x ((a * g x - b * f x) / (g x * g x)).
  Proof. apply derivable_pt_lim_div. Qed.

  Lemma unbroken_plus : unbroken f x -> unbroken g x -> unbroken (fun t => f t + g t) x.
  Proof. apply continuity_pt_plus. Qed.
  Lemma unbroken_minus : unbroken f x -> unbroken g x -> unbroken (fun t => f t - g t) x.
  Proof. apply continuity_pt_minus. Qed.
  Lemma unbroken_times : unbroken f x -> unbroken g x -> unbroken (fun t => f t * g t) x.
  Proof. apply continuity_pt_mult. Qed.
  Lemma unbroken_over : unbroken f x -> unbroken g x -> g x <> 0 -> unbroken (fun t => f t / g t) x.
  Proof. apply continuity_pt_div. Qed.
End Arithmetic.

(** * Monotone and concave functions

    An end of a range is a number, or [None] if it is infinite. Its [side] is 1 if the range is
    above it, and -1 if the range is below it. *)

Definition is_side (side : R) : Prop := side = 1 \/ side = - (1).
Definition lower_side : is_side 1 := or_introl eq_refl.
Definition upper_side : is_side (- (1)) := or_intror eq_refl.

Definition inside (side : R) (at_ : option R) (t : R) : Prop :=
  match at_ with Some a => 0 < side * (t - a) | None => True end.

(** Next to the end, [f] has values as close to [l] as one likes. *)
Definition starts (f : R -> R) side at_ (l : R) : Prop :=
  forall y e, inside side at_ y -> 0 < e ->
  exists t, inside side at_ t /\ 0 < side * (y - t) /\ Rabs (f t - l) < e.

(** [x] is inside the range, or, for a weak inequality, it may be the end itself. *)
Definition within (strict : bool) (f : R -> R) side at_ l x : Prop :=
  inside side at_ x \/ (strict = false /\ f x = l).

Lemma within_closed f {side} (S : is_side side) a x :
  0 <= side * (x - a) -> within false f side (Some a) (f a) x.
Proof. intros [H | H]; [now left | right]. split; trivial. f_equal. destruct S; subst; lra. Qed.

Lemma starts_unbroken {f side a} : is_side side -> unbroken f a -> starts f side (Some a) (f a).
Proof.
  intros S C y e Y E. destruct (C e E) as (r & R & close). simpl in Y.
  pose proof (Rmin_pos _ _ R Y). pose proof (Rmin_l r (side * (y - a))).
  pose proof (Rmin_r r (side * (y - a))). set (m := Rmin _ _) in *. clearbody m.
  exists (a + side * m / 2). simpl.
  split; [| split; [| apply close; repeat split; try apply Rabs_def1]];
    destruct S; subst; lra.
Qed.

Lemma mean_value (P : R -> Prop) f a b : a < b -> unbroken f a -> unbroken f b ->
  (forall t, a < t < b -> {d | slope f t d /\ P d}) -> exists d, P d /\ f b - f a = d * (b - a).
Proof.
  intros less A B slopes.
  assert (smooth : forall t, a < t < b -> derivable_pt f t).
  { intros t T. destruct (slopes t T) as (d & ? & _). now exists d. }
  destruct (MVT f id a b smooth (fun t _ => derivable_pt_id t) less) as (t & T & equal).
  - intros t [[? | <-] [? | ->]]; auto using derivable_continuous_pt.
  - intros. apply unbroken_id.
  - destruct (slopes t T) as (d & D & ?). exists d. split; trivial.
    rewrite (derive_pt_eq_0 _ _ _ _ D), derive_pt_id in equal. unfold id in equal. lra.
Qed.

Lemma rises strict f side t x :
  is_side side -> 0 < side * (x - t) -> unbroken f t -> unbroken f x ->
  (forall u, 0 < side * (u - t) -> 0 < side * (x - u) ->
    {d | slope f u d /\ above strict (side * d)}) ->
  above strict (f x - f t).
Proof.
  intros [-> | ->] ? ? ? slopes;
    [ destruct (mean_value (fun d => above strict (1 * d)) f t x) as (d & ? & ?)
    | destruct (mean_value (fun d => above strict (- (1) * d)) f x t) as (d & ? & ?) ];
    trivial; try (intros; apply slopes); try lra; destruct strict; simpl in *; nra.
Qed.

Lemma inside_between {side at_} t u : inside side at_ t -> 0 < side * (u - t) -> inside side at_ u.
Proof. destruct at_; simpl; lra. Qed.

Theorem monotone strict f side at_ l x :
  is_side side -> starts f side at_ l -> within strict f side at_ l x -> unbroken f x ->
  (forall t, inside side at_ t -> 0 < side * (x - t) ->
    {d | slope f t d /\ above strict (side * d)}) ->
  above strict (f x - l).
Proof.
  intros S start [X | [-> ->]] C slopes; [| simpl; lra].
  assert (step : forall t y, inside side at_ t -> 0 < side * (y - t) -> 0 <= side * (x - y) ->
                 unbroken f y -> above strict (f y - f t)).
  { intros t y T ? ? ?. apply (rises _ _ side); trivial.
    - destruct (slopes t) as (d & D & _); [trivial | lra | exact (slope_unbroken D)].
    - intros u ? ?. apply slopes; [now apply (inside_between t) | lra]. }
  destruct (start x 1 X Rlt_0_1) as (y & Y & before & _).
  assert (l <= f y).
  { apply Rnot_lt_le. intros low.
    destruct (start y (l - f y) Y) as (t & T & earlier & []%Rabs_def2); [lra |].
    destruct (slopes y Y before) as (d & D%slope_unbroken & _).
    assert (above strict (f y - f t)) by (apply step; trivial; lra).
    destruct strict; simpl in *; lra. }
  assert (above strict (f x - f y)) by (apply step; trivial; lra). destruct strict; simpl in *; lra.
Qed.

Theorem concave strict f f' low high l m x :
  starts f 1 low l -> within strict f 1 low l x ->
  starts f (- (1)) high m -> within strict f (- (1)) high m x ->
  (forall t, inside 1 low t -> inside (- (1)) high t ->
     {d | slope f t (f' t) /\ slope f' t d /\ above strict (- (1) * d)}) ->
  above strict (f x - l) \/ above strict (f x - m).
Proof.
  intros from_low [L | [-> ->]] from_high [H | [E E']] slopes; subst; try (simpl; lra).
  assert (smooth : forall t, inside 1 low t -> inside (- (1)) high t ->
                   slope f t (f' t) /\ unbroken f' t).
  { intros t A B. now destruct (slopes t A B) as (d & ? & ?%slope_unbroken & _). }
  assert (falls : forall t u, inside 1 low t -> inside (- (1)) high u -> t < u ->
                  above strict (f' t - f' u)).
  { intros t u T U ?. apply (rises _ _ _ _ _ upper_side); [lra | apply smooth .. |]; trivial.
    - apply (inside_between t); trivial; lra.
    - apply (inside_between u); trivial; lra.
    - intros v ? ?. destruct (slopes v) as (d & _ & ?); [| | now exists d].
      + apply (inside_between t); trivial; lra.
      + apply (inside_between u); trivial; lra. }
  pose proof (slope_unbroken (proj1 (smooth x L H))).
  destruct (Rle_lt_dec 0 (f' x)); [left | right];
    [ apply (monotone _ _ _ _ _ _ lower_side from_low)
    | apply (monotone _ _ _ _ _ _ upper_side from_high) ];
    trivial; try (now left); intros t T ?; exists (f' t); split.
  - apply smooth, (inside_between x); trivial; lra.
  - assert (above strict (f' t - f' x)) by (apply falls; trivial; lra).
    destruct strict; simpl in *; lra.
  - apply smooth; [apply (inside_between x) |]; trivial; lra.
  - assert (above strict (f' x - f' t)) by (apply falls; trivial; lra).
    destruct strict; simpl in *; lra.
Qed.
