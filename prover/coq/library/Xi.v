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

(** * Computing xi

    The sum is worked out from its far end in multiples of 1/K, rounding down and rounding up.
    The terms that are left out matter less with each step. *)

Definition xi_real (n : R) : R := xi (Z.to_nat (Int_part n)).

Fixpoint climb (steps : nat) (n K m low high : Z) : Z * Z :=
  match steps with
  | O => (low, high)
  | S k => climb k n K (m + 1) (K + (m + 1) * low / n) (K + (m + 1) * high / n + 1)
  end%Z.

Lemma quotient_between a n : (0 < n)%Z -> IZR (a / n) <= IZR a / IZR n <= IZR (a / n) + 1.
Proof.
  intros positive. assert (n * (a / n) <= a <= n * (a / n + 1))%Z as [low%IZR_le high%IZR_le].
  { pose proof (Z.div_mod a n). pose proof (Z.mod_pos_bound a n). lia. }
  rewrite mult_IZR in low, high. rewrite plus_IZR in high. apply IZR_lt in positive.
  assert (IZR a / IZR n * IZR n = IZR a) by (field; lra). nra.
Qed.

Lemma climb_encloses n K steps : (0 < n)%Z -> forall m low high,
  IZR low <= IZR K * ramanujan m (IZR n) <= IZR high ->
  let ends := climb steps n K (Z.of_nat m) low high in
  IZR (fst ends) <= IZR K * ramanujan (m + steps) (IZR n) <= IZR (snd ends).
Proof.
  intros positive. induction steps as [| steps IH]; intros m low high start.
  - now rewrite Nat.add_0_r.
  - cbn [climb]. rewrite <- Nat.add_succ_comm.
    replace (Z.of_nat m + 1)%Z with (Z.of_nat (S m)) by lia. apply IH.
    pose proof (quotient_between (Z.of_nat (S m) * low) n positive) as down.
    pose proof (quotient_between (Z.of_nat (S m) * high) n positive) as up.
    rewrite mult_IZR, <- INR_IZR_INZ in down, up. apply IZR_lt in positive.
    rewrite ramanujan_step, !plus_IZR by trivial.
    assert (0 < INR (S m) / IZR n) by (apply Rdiv_lt_0_compat; auto using lt_0_INR with arith).
    unfold Rdiv in *. nra.
Qed.

Lemma ramanujan_crude m s : 0 < s -> INR m <= s -> 1 <= ramanujan m s <= INR m + 1.
Proof.
  intros positive. induction m as [| m IH]; intros small.
  - unfold ramanujan, Rdiv. simpl. rewrite Rinv_1. lra.
  - rewrite ramanujan_step, S_INR in * by trivial. pose proof (pos_INR m).
    assert ((INR m + 1) / s * s = INR m + 1) by (field; lra).
    assert (0 <= (INR m + 1) / s <= 1) by nra. destruct IH; [lra | nra].
Qed.

Theorem xi_between n K m low high :
  ((0 <? n) && (0 <? K) && (0 <=? m) && (m <=? n) = true)%Z%bool ->
  climb (Z.to_nat (n - m)) n K m K (K * (m + 1)) = (low, high) ->
  IZR low / IZR K <= xi_real (IZR n) <= IZR high / IZR K.
Proof.
  intros sizes computed. assert (0 < n /\ 0 < K /\ 0 <= m <= n)%Z as (N & P & M) by lia.
  assert (whole : forall k, (0 <= k)%Z -> INR (Z.to_nat k) = IZR k).
  { intros. now rewrite INR_IZR_INZ, Z2Nat.id. }
  unfold xi_real. rewrite <- (whole n), Int_part_INR, Nat2Z.id, xi_ramanujan, whole by lia.
  pose proof (climb_encloses n K (Z.to_nat (n - m)) N (Z.to_nat m) K (K * (m + 1))) as ends.
  replace (Z.to_nat m + Z.to_nat (n - m))%nat with (Z.to_nat n) in ends by lia.
  rewrite Z2Nat.id, computed, mult_IZR, plus_IZR in ends by lia. cbn [fst snd] in ends.
  pose proof (ramanujan_crude (Z.to_nat m) (IZR n) (IZR_lt _ _ N)) as crude.
  rewrite whole in crude by lia. specialize (crude (IZR_le _ _ (proj2 M))). apply IZR_lt in P.
  assert (forall x, x / IZR K * IZR K = x) as cancel by (intros; field; lra).
  pose proof (cancel (IZR low)). pose proof (cancel (IZR high)). destruct ends; nra.
Qed.
