(** The Kullback-Leibler divergence, of two coins ([kl]) and of two laws ([KL]).

    Coq's [ln] and [/] are total, so both formulas have a meaningless real value where the
    divergence is infinite. [kl_finite] and [KL_finite] say that this is not the case.

    Main results: [jensen] and [change_of_measure]. *)

Require Export FiniteLaws.

Definition kl (q p : R) : R := q * ln (q / p) + (1 - q) * ln ((1 - q) / (1 - p)).

(** Both are nonnegative, and [a * ln (a / b)] is finite. It is 0 where [a] is 0. *)
Definition dominated (a b : R) : Prop := 0 <= a /\ 0 <= b /\ (0 < a -> 0 < b).

Definition kl_finite (q p : R) : Prop := dominated q p /\ dominated (1 - q) (1 - p).

Definition KL {W} {ws : list W} (Q P : law ws) : R := mean Q (fun w => ln (Q w / P w)).

Definition KL_finite {W} {ws : list W} (Q P : law ws) : Prop :=
  forall w, In w ws -> 0 < Q w -> 0 < P w.

(** All that follows comes from [1 + x <= exp x], in this form. *)
Lemma above_tangent a b t : dominated a b -> 0 < t -> a * ln t + a - t * b <= a * ln (a / b).
Proof.
  intros ([a_pos | <-] & b_nonneg & b_pos) t_pos; [specialize (b_pos a_pos) | nra].
  pose proof (exp_ineq1_le (ln t + - ln (a / b))) as line.
  rewrite exp_plus, exp_Ropp, !exp_ln in line by auto using Rdiv_lt_0_compat.
  replace (t * b) with (a * (t * / (a / b))) by (field; lra). nra.
Qed.

Section Jensen.
  Context {W : Type} {ws : list W} (Q : law ws).

  Lemma mean_dominated a b : (forall w, dominated (a w) (b w)) -> dominated (mean Q a) (mean Q b).
  Proof.
    intros each. repeat split; try (apply mean_at_least; intros; apply each).
    intros positive. apply Rnot_le_lt; intros vanishes.
    apply (Rlt_not_le _ _ positive), mean_at_most; intros w occurs.
    apply Rnot_lt_le; intros a_pos. apply (Rle_not_lt _ _ vanishes).
    apply (mean_positive Q b w); trivial; intros; now apply each.
  Qed.

  Lemma log_sum a b :
    (forall w, dominated (a w) (b w)) ->
    mean Q a * ln (mean Q a / mean Q b) <= mean Q (fun w => a w * ln (a w / b w)).
  Proof.
    intros each. destruct (mean_dominated a b each) as ([a_pos | a_zero] & _ & b_pos).
    - specialize (b_pos a_pos). set (t := mean Q a / mean Q b).
      apply Rle_trans with (mean Q (fun w => (ln t + 1) * a w + - t * b w + 0)).
      + rewrite mean_linear. right. unfold t. field. lra.
      + apply mean_le; intros w _.
        pose proof (above_tangent _ _ t (each w) (Rdiv_lt_0_compat _ _ a_pos b_pos)). lra.
    - rewrite <- a_zero, Rmult_0_l. apply mean_at_least; intros w occurs.
      destruct (each w) as ([a_pos | <-] & _); [| lra].
      assert (0 < mean Q a); [| lra]. apply (mean_positive Q a w); trivial. intros; apply each.
  Qed.

  (** Jensen's inequality, with the joint convexity of [kl]. *)
  Theorem jensen f g :
    (forall w, kl_finite (f w) (g w)) ->
    kl_finite (mean Q f) (mean Q g) /\
    kl (mean Q f) (mean Q g) <= mean Q (fun w => kl (f w) (g w)).
  Proof.
    intros each. unfold kl_finite, kl. rewrite mean_plus, <- !mean_complement. split.
    - split; apply mean_dominated; intros; apply each.
    - apply Rplus_le_compat; apply log_sum; intros; apply each.
  Qed.
End Jensen.

Theorem change_of_measure {W} {ws : list W} (Q P : law ws) Y b :
  KL_finite Q P -> 0 < b -> mean P (fun w => exp (Y w)) <= b -> mean Q Y <= KL Q P + ln b.
Proof.
  intros finite b_pos bounded. pose proof (Rinv_0_lt_compat b b_pos) as inverse_pos.
  assert (summed : mean Q (fun w => Y w + (1 - ln b)) + - / b * mean P (fun w => exp (Y w))
                   <= KL Q P).
  { unfold KL, mean. rewrite <- sum_scale, <- sum_plus. apply sum_le; intros w inside.
    eapply Rle_trans; [| apply (above_tangent _ _ (exp (Y w) * / b))].
    - rewrite ln_mult, ln_exp, ln_Rinv by auto using exp_pos. lra.
    - repeat split; auto using mass_nonneg.
    - auto using Rmult_lt_0_compat, exp_pos. }
  rewrite mean_plus, mean_const in summed. assert (/ b * b = 1) by (field; lra). nra.
Qed.
