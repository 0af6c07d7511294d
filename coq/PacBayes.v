(** The PAC-Bayes theorem, from the definition of the real numbers.

    There are finitely many classifiers and finitely many examples, and the loss is any function
    with values in [0, 1]. [theorem_2_1] is Theorem 2.1 of Jin and Wang (NIPS 2012) in this
    setting, and [maurer] is the same with xi(n) in the place of n + 1. *)

Require Import Moment.

Section PacBayes.
  Context {W Z : Type} {classifiers : list W} {examples : list Z}.
  Variables (D : law examples) (P : law classifiers) (loss : W -> Z -> R) (n : nat) (delta : R).
  Hypothesis loss_range : forall w z, 0 <= loss w z <= 1.
  Hypothesis n_pos : (0 < n)%nat.
  Hypothesis delta_pos : 0 < delta.

  (** The loss of a classifier drawn from [Q]: on the sample [s], and on a fresh example. *)
  Definition er_S (s : list Z) (Q : law classifiers) := mean Q (fun w => sum s (loss w) / INR n).
  Definition er_D (Q : law classifiers) := mean Q (fun w => mean D (loss w)).

  Let gap s w := kl (sum s (loss w) / INR n) (mean D (loss w)).

  Lemma moment_under_prior :
    with_probability (iid D n) (1 - delta)
      (fun s => mean P (fun w => exp (INR n * gap s w)) <= xi n / delta).
  Proof.
    apply markov; trivial.
    - pose proof (xi_growth n n_pos). lra.
    - intros s. apply mean_at_least; intros. left. apply exp_pos.
    - rewrite tonelli. apply mean_at_most; intros w _. now apply bernoulli_comparison.
  Qed.

  (** Any bound [b] on xi(n) will do. Where [KL Q P] is infinite there is nothing to prove. *)
  Lemma pac_bayes b : xi n <= b ->
    with_probability (iid D n) (1 - delta) (fun s =>
      forall Q, KL_finite Q P ->
        kl_finite (er_S s Q) (er_D Q) /\
        kl (er_S s Q) (er_D Q) <= (KL Q P + ln (b / delta)) / INR n).
  Proof.
    intros above. apply (with_probability_weaken _ _ _ _ moment_under_prior).
    intros s occurs small Q finite.
    destruct (jensen Q (fun w => sum s (loss w) / INR n) (fun w => mean D (loss w)))
      as [defined convex]; [intros w; now apply sample_kl_finite |].
    split; [exact defined | apply (Rle_trans _ _ _ convex)].
    pose proof (lt_0_INR n n_pos). pose proof (xi_growth n n_pos).
    pose proof (Rinv_0_lt_compat delta delta_pos).
    assert (changed : mean Q (fun w => INR n * gap s w) <= KL Q P + ln (b / delta)).
    { apply change_of_measure; trivial; unfold Rdiv in *; nra. }
    rewrite mean_scale in changed. apply Rmult_le_reg_l with (INR n); trivial.
    apply (Rle_trans _ _ _ changed). right. field. lra.
  Qed.

  Theorem maurer :
    with_probability (iid D n) (1 - delta) (fun s =>
      forall Q, KL_finite Q P ->
        kl_finite (er_S s Q) (er_D Q) /\
        kl (er_S s Q) (er_D Q) <= (KL Q P + ln (xi n / delta)) / INR n).
  Proof. apply pac_bayes, Rle_refl. Qed.

  Theorem theorem_2_1 :
    with_probability (iid D n) (1 - delta) (fun s =>
      forall Q, KL_finite Q P ->
        kl_finite (er_S s Q) (er_D Q) /\
        kl (er_S s Q) (er_D Q) <= (KL Q P + ln ((INR n + 1) / delta)) / INR n).
  Proof.
    apply pac_bayes. pose proof (xi_growth n n_pos).
    pose proof (pow2_sqrt _ (pos_INR n)). pose proof (pow2_ge_0 (sqrt (INR n) - 1)). lra.
  Qed.
End PacBayes.

Print Assumptions theorem_2_1.
