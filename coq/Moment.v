(** How far the average loss on a sample strays from the true loss, for one classifier.

    Main result: [bernoulli_comparison], that the mean of exp(n kl) is at most xi(n). A loss in
    [0, 1] is compared with a coin of the same mean, for which the sum can be worked out. *)

Require Export Divergence Xi.

Lemma exp_le a b : a <= b -> exp a <= exp b.
Proof. intros [less | ->]; [left; now apply exp_increasing | lra]. Qed.

Lemma exp_convex t a b : 0 <= t <= 1 -> exp (t * a + (1 - t) * b) <= t * exp a + (1 - t) * exp b.
Proof.
  intros range. set (m := t * a + (1 - t) * b).
  assert (line : forall x, exp m * (1 + (x - m)) <= exp x).
  { intros x. replace (exp x) with (exp m * exp (x - m)) by (rewrite <- exp_plus; f_equal; ring).
    apply Rmult_le_compat_l; [left; apply exp_pos | apply exp_ineq1_le]. }
  apply Rle_trans with (t * (exp m * (1 + (a - m))) + (1 - t) * (exp m * (1 + (b - m)))).
  - right. unfold m. ring.
  - apply Rplus_le_compat; apply Rmult_le_compat_l; trivial; lra.
Qed.

Lemma kl_convex t a b p : 0 <= t <= 1 -> 0 <= a <= 1 -> 0 <= b <= 1 -> 0 < p < 1 ->
  kl (t * a + (1 - t) * b) p <= t * kl a p + (1 - t) * kl b p.
Proof.
  intros range ? ? ?.
  destruct (jensen (coin t range) (fun c => if c then a else b) (fun _ => p)) as [_ convex].
  - intros []; unfold kl_finite, dominated; lra.
  - rewrite mean_const in convex. unfold mean in convex. simpl in convex.
    now rewrite !Rplus_0_r in convex.
Qed.

Lemma fraction_range a n : 0 < n -> 0 <= a <= n -> 0 <= a / n <= 1.
Proof. intros. assert (a / n * n = a) by (field; lra). nra. Qed.

Lemma exp_times_ln k x p :
  0 < p -> ((0 < k)%nat -> 0 < x) -> p ^ k * exp (INR k * ln (x / p)) = x ^ k.
Proof.
  intros p_pos x_pos. destruct k as [| k]; [simpl; rewrite Rmult_0_l, exp_0; ring |].
  fold (Rpower (x / p) (INR (S k))).
  rewrite Rpower_pow, <- Rpow_mult_distr by (apply Rdiv_lt_0_compat; auto with arith).
  f_equal. field. lra.
Qed.

(** For a coin the mean of exp(n kl) is exactly xi(n), whatever its bias. *)
Lemma moment_of_coin n p : (0 < n)%nat -> 0 < p < 1 ->
  binomial_sum n (fun i j => p ^ i * (1 - p) ^ j * exp (INR n * kl (INR i / INR n) p)) = xi n.
Proof.
  intros positive%lt_0_INR range. rewrite <- (Rmult_1_l (xi n)).
  apply binomial_sum_scale; intros i j total%(f_equal INR). rewrite plus_INR in total.
  rewrite <- (exp_times_ln i (INR i / INR n) p), <- (exp_times_ln j (INR j / INR n) (1 - p));
    try lra; auto using Rdiv_lt_0_compat, lt_0_INR.
  replace (INR n * kl (INR i / INR n) p)
    with (INR i * ln (INR i / INR n / p) + INR j * ln (INR j / INR n / (1 - p))).
  - rewrite exp_plus. ring.
  - unfold kl. replace (1 - INR i / INR n) with (INR j / INR n) by (rewrite <- total; field; lra).
    field. lra.
Qed.

Section OneClassifier.
  Context {Z : Type} {examples : list Z} (D : law examples).
  Variable g : Z -> R.
  Hypothesis g_range : forall z, 0 <= g z <= 1.

  Let p := mean D g.

  Lemma true_loss_range : 0 <= p <= 1.
  Proof. split; [apply mean_at_least | apply mean_at_most]; intros; apply g_range. Qed.

  (** Each loss in turn is replaced by a coin, which can only raise the mean of a convex [F]. *)
  Lemma below_coins n : forall F : R -> R,
    (forall a t, 0 <= a <= INR n - 1 -> 0 <= t <= 1 ->
                 F (t + a) <= t * F (1 + a) + (1 - t) * F a) ->
    mean (iid D n) (fun s => F (sum s g))
    <= binomial_sum n (fun i j => p ^ i * (1 - p) ^ j * F (INR i)).
  Proof.
    induction n as [| n IH]; intros F convex; [unfold mean; simpl; lra |].
    rewrite S_INR in convex. rewrite first_draw, tonelli. cbn [binomial_sum sum].
    rewrite (binomial_sum_scale n p (fun i j => p ^ i * (1 - p) ^ j * F (1 + INR i)))
      by (intros; rewrite S_INR, Rplus_comm; simpl; ring).
    rewrite (binomial_sum_scale n (1 - p) (fun i j => p ^ i * (1 - p) ^ j * F (INR i))
                                (fun i j => p ^ i * (1 - p) ^ S j * F (INR i)))
      by (intros; simpl; ring).
    apply Rle_trans with (mean (iid D n) (fun s => p * F (1 + sum s g) + (1 - p) * F (sum s g))).
    - apply mean_le; intros s occurs.
      pose proof (sample_sum_between D g 0 1 n s (fun z _ => g_range z) occurs).
      eapply Rle_trans; [apply mean_le; intros z _; apply convex; [lra | apply g_range] |].
      rewrite (mean_eq _ _ (fun z => (F (1 + sum s g) - F (sum s g)) * g z + F (sum s g)))
        by (intros; ring).
      rewrite mean_plus, mean_scale, mean_const. fold p. lra.
    - rewrite mean_plus, !mean_scale. pose proof true_loss_range.
      apply Rplus_le_compat; (apply Rmult_le_compat_l; [lra |]).
      + apply (IH (fun a => F (1 + a))). intros a t ? ?.
        replace (1 + (t + a)) with (t + (1 + a)) by ring. apply convex; lra.
      + apply IH. intros. apply convex; lra.
  Qed.

  (** A true loss of 0 or 1 leaves no room for chance. *)
  Lemma certain_loss n s :
    (0 < n)%nat -> possible (iid D n) s -> ~ 0 < p < 1 -> sum s g / INR n = p.
  Proof.
    intros positive%lt_0_INR occurs extreme. pose proof true_loss_range.
    assert (INR n * p <= sum s g <= INR n * p); [| field_simplify_eq; lra].
    apply (sample_sum_between D); trivial. intros z drawn. pose proof (g_range z).
    assert (0 < g z -> 0 < p) by (apply mean_positive; trivial; intros; apply g_range).
    assert (0 < 1 - g z -> 0 < 1 - p); [| lra].
    unfold p. rewrite <- mean_complement. apply (mean_positive D (fun y => 1 - g y)); trivial.
    intros y _. pose proof (g_range y). lra.
  Qed.

  Lemma sample_kl_finite n s : (0 < n)%nat -> possible (iid D n) s -> kl_finite (sum s g / INR n) p.
  Proof.
    intros positive occurs. pose proof (certain_loss n s positive occurs).
    pose proof (sample_sum_between D g 0 1 n s (fun z _ => g_range z) occurs).
    assert (0 <= sum s g / INR n <= 1) by (apply fraction_range; [now apply lt_0_INR | lra]).
    pose proof true_loss_range. unfold kl_finite, dominated. lra.
  Qed.

  Theorem bernoulli_comparison n : (0 < n)%nat ->
    mean (iid D n) (fun s => exp (INR n * kl (sum s g / INR n) p)) <= xi n.
  Proof.
    intros positive. pose proof (lt_0_INR n positive). pose proof true_loss_range.
    assert (0 < p < 1 \/ p = 0 \/ p = 1) as [inside | extreme] by lra.
    - rewrite <- (moment_of_coin n p) by trivial.
      apply (below_coins n (fun a => exp (INR n * kl (a / INR n) p))). intros a t ? range.
      eapply Rle_trans; [apply exp_le | now apply exp_convex].
      replace ((t + a) / INR n) with (t * ((1 + a) / INR n) + (1 - t) * (a / INR n))
        by (field; lra).
      eapply Rle_trans; [apply Rmult_le_compat_l, kl_convex; try apply fraction_range |]; lra.
    - apply mean_at_most; intros s occurs. rewrite certain_loss by (trivial; lra).
      assert (kl p p = 0) as ->.
      { unfold kl, Rdiv. destruct extreme as [-> | ->];
          rewrite ?Rminus_0_r, Rinv_1, Rmult_1_r, ln_1; ring. }
      rewrite Rmult_0_r, exp_0. now apply xi_growth.
  Qed.
End OneClassifier.
