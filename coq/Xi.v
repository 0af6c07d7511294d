(** Maurer's constant: xi(n) is the sum over k of C(n, k) (k/n)^k (1 - k/n)^(n-k).

    Main result: [xi_growth], that xi(n) <= 2 sqrt(n) for every n >= 1. Abel's binomial theorem
    turns xi(n) into 1 + n/n + n(n-1)/n^2 + ..., and that sum obeys a quadratic inequality. *)

From Coq Require Import Reals Lra Lia Psatz.
Open Scope R_scope.

(** The sum of C(n, i) f(i, j) over i + j = n, by Pascal's rule. *)
Fixpoint binomial_sum (n : nat) (f : nat -> nat -> R) : R :=
  match n with
  | O => f O O
  | S m => binomial_sum m (fun i j => f (S i) j) + binomial_sum m (fun i j => f i (S j))
  end.

Definition xi (n : nat) : R :=
  binomial_sum n (fun i j => (INR i / INR n) ^ i * (INR j / INR n) ^ j).

Lemma binomial_sum_linear n : forall a b f g h,
  (forall i j, (i + j = n)%nat -> h i j = a * f i j + b * g i j) ->
  binomial_sum n h = a * binomial_sum n f + b * binomial_sum n g.
Proof.
  induction n as [| n IH]; intros a b f g h each; simpl; [now apply each |].
  rewrite (IH a b (fun i j => f (S i) j) (fun i j => g (S i) j) (fun i j => h (S i) j)),
          (IH a b (fun i j => f i (S j)) (fun i j => g i (S j)) (fun i j => h i (S j)));
    [ring | intros; apply each; lia ..].
Qed.

Lemma binomial_sum_scale n a f h :
  (forall i j, (i + j = n)%nat -> h i j = a * f i j) -> binomial_sum n h = a * binomial_sum n f.
Proof.
  intros each. rewrite (binomial_sum_linear n a 0 f f h); [| intros; rewrite each]; trivial; ring.
Qed.

(** i C(n + 1, i) = (n + 1) C(n, i - 1). *)
Lemma absorption n : forall f,
  binomial_sum (S n) (fun i j => INR i * f i j) = INR (S n) * binomial_sum n (fun i j => f (S i) j).
Proof.
  induction n as [| n IH]; intros f; [simpl; ring |].
  change (binomial_sum (S n) (fun i j => INR (S i) * f (S i) j)
          + binomial_sum (S n) (fun i j => INR i * f i (S j))
          = INR (S (S n)) * binomial_sum (S n) (fun i j => f (S i) j)).
  rewrite (binomial_sum_linear _ 1 1 (fun i j => INR i * f (S i) j) (fun i j => f (S i) j))
    by (intros; rewrite S_INR; ring).
  rewrite !IH, (S_INR (S n)). cbn [binomial_sum]. ring.
Qed.

(** * Abel's binomial theorem, with Cauchy's companion to it *)

Definition abel_polynomial x i := match i with O => 1 | S k => x * (x + INR i) ^ k end.
Definition abel_sum n x y := binomial_sum n (fun i j => abel_polynomial x i * (y + INR j) ^ j).
Definition cauchy_sum n x y := binomial_sum n (fun i j => (x + INR i) ^ i * (y + INR j) ^ j).

(** s^n + n s^(n-1) + n (n-1) s^(n-2) + ... + n!. *)
Fixpoint falling_sum n s := match n with O => 1 | S m => s ^ n + INR n * falling_sum m s end.

Lemma shift x i : x + INR (S i) = x + 1 + INR i.
Proof. rewrite S_INR. ring. Qed.

Lemma abel_step n x y :
  abel_sum (S n) x y = x * cauchy_sum n (x + 1) y
    + ((x + y + INR (S n)) * abel_sum n x (y + 1) + - x * cauchy_sum n x (y + 1)).
Proof.
  unfold abel_sum, cauchy_sum. cbn [binomial_sum]. f_equal.
  - apply binomial_sum_scale; intros i j _. unfold abel_polynomial. rewrite shift. ring.
  - apply binomial_sum_linear; intros i j <-. rewrite !shift, plus_INR.
    destruct i; cbn [abel_polynomial pow]; [simpl |]; ring.
Qed.

Lemma cauchy_step n x y :
  cauchy_sum (S n) x y = abel_sum (S n) x y + INR (S n) * cauchy_sum n (x + 1) y.
Proof.
  unfold cauchy_sum at 1.
  rewrite (binomial_sum_linear _ 1 1 (fun i j => abel_polynomial x i * (y + INR j) ^ j)
                               (fun i j => INR i * ((x + INR i) ^ pred i * (y + INR j) ^ j))).
  - rewrite absorption, !Rmult_1_l, <- (Rmult_1_l (cauchy_sum _ _ _)). do 2 f_equal.
    apply binomial_sum_scale; intros i j _. rewrite shift. cbn [pred]. ring.
  - intros [| i] j _; cbn [abel_polynomial pow pred]; [simpl |]; ring.
Qed.

Lemma abel n : forall x y s, s = x + y + INR n ->
  abel_sum n x y = s ^ n /\ cauchy_sum n x y = falling_sum n s.
Proof.
  induction n as [| n IH]; intros x y s total; [unfold abel_sum, cauchy_sum; simpl; lra |].
  rewrite cauchy_step, abel_step, <- total. rewrite S_INR in total.
  destruct (IH (x + 1) y s) as [_ ->]; [lra |]. destruct (IH x (y + 1) s) as [-> ->]; [lra |].
  cbn [falling_sum pow]. split; ring.
Qed.

(** * The growth of xi *)

Definition ramanujan m s := falling_sum m s / s ^ m.

Lemma xi_ramanujan n : (0 < n)%nat -> xi n = ramanujan n (INR n).
Proof.
  intros positive%lt_0_INR. unfold ramanujan. destruct (abel n 0 0 (INR n)) as [_ <-]; [ring |].
  unfold Rdiv. rewrite Rmult_comm. apply binomial_sum_scale; intros i j total.
  replace (INR n ^ n) with (INR n ^ i * INR n ^ j) by now rewrite <- pow_add, total.
  unfold Rdiv. rewrite !Rplus_0_l, !Rpow_mult_distr, !pow_inv.
  field. split; apply pow_nonzero; lra.
Qed.

Lemma ramanujan_step m s : 0 < s -> ramanujan (S m) s = 1 + INR (S m) / s * ramanujan m s.
Proof.
  intros. unfold ramanujan. cbn [falling_sum pow]. field. split; [apply pow_nonzero |]; lra.
Qed.

Lemma ramanujan_bound m s : 0 < s -> INR m <= s ->
  let t := ramanujan m s in 1 <= t /\ t * (s - INR m) + t * (t - 1) / 2 <= s.
Proof.
  intros s_pos. cbv zeta. induction m as [| m IH]; intros small;
    [unfold ramanujan, Rdiv; simpl; rewrite Rinv_1; lra |].
  rewrite ramanujan_step, S_INR in * by trivial. destruct IH as [large quadratic]; [lra |].
  set (t := ramanujan m s) in *. set (r := (INR m + 1) / s).
  assert (scaled : r * s = INR m + 1) by (unfold r; field; lra).
  pose proof (pos_INR m). clearbody r t. assert (0 <= r <= 1) by nra.
  assert (0 <= r * (1 - r) * (t * t)) by (repeat apply Rmult_le_pos; lra).
  apply (Rmult_le_compat_l r) in quadratic; [| lra]. split; [nra | lra].
Qed.

Theorem xi_growth n : (0 < n)%nat -> 1 <= xi n <= 2 * sqrt (INR n).
Proof.
  intros positive. rewrite xi_ramanujan by trivial. destruct n as [| m]; [lia |].
  apply lt_0_INR in positive. rewrite ramanujan_step by trivial.
  replace (INR (S m) / INR (S m)) with 1 by (field; lra).
  destruct (ramanujan_bound m (INR (S m))) as [large quadratic]; [trivial | apply le_INR; lia |].
  replace (INR (S m) - INR m) with 1 in quadratic by (rewrite S_INR; ring).
  pose proof (sqrt_pos (INR (S m))). pose proof (sqrt_sqrt (INR (S m)) (Rlt_le _ _ positive)).
  split; [lra | nra].
Qed.
